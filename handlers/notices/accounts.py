"""An agent's account of a finding, posted in that finding's thread as a person's reply would be."""

from bot.judge.findings import Finding
from bot.tasks.replies import AGENT
from bot.wording import clipped
from handlers.cards.card import Card, dim, line, strong
from handlers.delivery.outbox import Outbox
from handlers.delivery.surface import Address


def post_accounts(outbox: Outbox, key: str, to: Address, finding: Finding) -> None:
    for account in finding.answers:
        if account.actor.route == AGENT:
            said = line(
                strong(account.actor.name), f" on {finding.id}: ", clipped(account.text, 1500)
            )
            card = Card(lines=(said, line(dim("This is its own account, not a verdict."))))
            outbox.put(f"{key}:account:{account.id}", to, card, under=key)
