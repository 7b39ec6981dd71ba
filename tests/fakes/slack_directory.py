"""The fake Slack, with the methods that list channels and people, and each token's scopes."""

from tests.fakes import slack_workspace as ids
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_server import Server
from tests.fakes.slack_workspace import SlackError

_PAGE = 2


class _ServerWithScopes(Server):
    async def _call(self, request):
        response = await super()._call(request)
        response.headers["x-oauth-scopes"] = ",".join(sorted(self._workspace.scopes))
        return response


class SlackWithDirectory(FakeSlack):
    def __init__(self):
        super().__init__()
        self.server = _ServerWithScopes(self.workspace, self.sockets)
        self.channels = {ids.CHANNEL: "shop", ids.OTHER_CHANNEL: "team"}
        self.channels[ids.UNJOINED_CHANNEL] = "random"
        self.archived = set()
        self.people = {id: f"{name} Silva" for id, name in ids.NAMES.items()}
        whoami = self.server.methods.whoami
        self.server.methods.by_name |= {
            "auth.test": (None, lambda given: whoami(given) | {"team": "Acme", "user": "landdesk"}),
            "bots.info": (
                "users:read",
                lambda given: {"bot": {"id": given["bot"], "app_id": "A1"}},
            ),
            "conversations.info": ("channels:read", self._info),
            "users.conversations": ("channels:read", self._joined),
            "users.info": ("users:read", lambda given: {"user": self._person(given["user"])}),
            "users.list": ("users:read", self._users),
            "usergroups.list": ("usergroups:read", self._groups),
        }

    def keep_out(self):
        self.workspace.joined -= set(self.channels)

    def let_in(self):
        self.workspace.joined |= {ids.CHANNEL, ids.OTHER_CHANNEL}

    def _channel(self, id):
        return {"id": id, "name": self.channels[id], "is_archived": id in self.archived}

    def _info(self, given):
        if (id := given["channel"]) not in self.channels:
            raise SlackError("channel_not_found")
        return {"channel": self._channel(id) | {"is_member": id in self.workspace.joined}}

    def _joined(self, given):
        joined = (id for id in self.channels if id in self.workspace.joined - self.archived)
        return _page("channels", [self._channel(id) for id in joined], given)

    def _person(self, id):
        if id not in self.people:
            raise SlackError("user_not_found")
        flags = {"deleted": False, "is_bot": id in ids.BOT_IDS}
        profile = {"real_name": self.people[id], "display_name": ""}
        return {"id": id, "name": f"{id[2:].lower()}.s", "profile": profile} | flags

    def _users(self, given):
        return _page("members", list(map(self._person, self.people)), given)

    def _groups(self, _):
        return {"usergroups": [{"id": ids.GROUP, "name": "Code reviewers", "handle": "reviewers"}]}


def _page(key, items, given):
    end = int(given.get("cursor", 0)) + _PAGE
    more = {"next_cursor": str(end) if end < len(items) else ""}
    return {key: items[end - _PAGE : end], "response_metadata": more}
