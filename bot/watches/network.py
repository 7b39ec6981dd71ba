"""Whether this machine is offline. No host is asked, since one that is down proves nothing."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

_OWN_BRIDGES = ("docker", "br-", "virbr", "veth", "vmnet", "vboxnet", "podman", "lxcbr", "lxdbr")


def is_offline() -> bool:
    import psutil

    links = psutil.net_if_stats()
    addresses = (
        ip_address(address.address.partition("%")[0])
        for name, found in psutil.net_if_addrs().items()
        if links[name].isup and not name.startswith(_OWN_BRIDGES)
        for address in found
        if address.family in (socket.AF_INET, socket.AF_INET6)
    )
    return all(address.is_loopback or address.is_link_local for address in addresses)


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1") or host.startswith("127.")
