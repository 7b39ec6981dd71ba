"""Brings one channel up to date with one look: edits what it has, and adds what is new."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.config.settings import Person
from bot.desk.look import Look
from bot.desk.mutes import Muted
from bot.forecast.warnings import Alert
from bot.journal.database import Journal
from bot.judge.findings import Finding
from handlers.cards.card import Card
from handlers.cards.collisions import ended_card, warning_card
from handlers.cards.findings import finding_card
from handlers.delivery.outbox import Letter, Outbox
from handlers.notices import owners
from handlers.notices.accounts import post_accounts
from handlers.notices.destination import Destination
from handlers.notices.news import Notice, finding_name, notices_for, warning_name

REVISE_SECONDS = 60
"""How often typing may change a warning, unless it comes to name more work or files."""


@dataclass(frozen=True)
class Bulletin:
    journal: Journal
    to: Destination
    whole_look: Look
    muted: Muted
    people: Mapping[str, Person]

    def publish(self, alerts: Sequence[Alert]) -> None:
        """Call inside a transaction, so that what was told and its messages are stored as one."""
        look = self.whole_look.seen_by(self.to.everything)
        alerts = [_as_seen(alert, look, self.to.everything) for alert in alerts]
        outbox = Outbox(self.journal)
        names = [*map(finding_name, look.findings), *map(warning_name, alerts)]
        letters = outbox.with_keys(map(self.to.key, names))
        posted = {name: letters[key] for name in names if (key := self.to.key(name)) in letters}
        mark = self.to.key("told", look.project_id)
        told = self.journal.mark(mark)
        live = {
            warning_name(a): [*a.works, *a.paths]
            for a in alerts
            if a.uncommitted and not a.cleared_at
        }
        resting = {
            name: [at, named]
            for name, (at, named) in (told or {}).get("resting", {}).items()
            if name in live and set(live[name]) <= set(named) and look.at - at < REVISE_SECONDS
        }
        due = [alert for alert in alerts if warning_name(alert) not in resting]
        for name, card in self._revisions(look, due, posted).items():
            if card != posted[name].card:
                outbox.put(posted[name].key, self.to.address, card)
                resting |= {name: [look.at, live[name]]} if name in live else {}

        # What a shared message covered, with the work it was about then.
        earlier = (told or {}).get("summarised", {})
        summarised = {name: earlier[name] for name in names if name in earlier}
        findings = [
            finding
            for finding in look.findings
            if finding_name(finding) not in posted
            and finding_name(finding) not in summarised
            and self._wants_finding(finding)
        ]
        warnings = [
            alert
            for alert in alerts
            if warning_name(alert) not in posted
            and not set(alert.works) <= set(summarised.get(warning_name(alert), ()))
            and self._wants_warning(alert)
        ]
        notices = notices_for(look, findings, warnings, first_look=told is None)
        summarised |= {finding_name(finding): [] for finding in findings}
        summarised |= {warning_name(alert): alert.works for alert in warnings}

        # An owner stays told through a mute or a rename, until the work no longer needs them.
        mentioned: dict[str, str] = (told or {}).get("owners", {})
        heads = {row.work.name: row.work.head for row in look.rows}
        owners_told = {
            need.work: heads[need.work]
            for need in self._needs(look, Muted({}))
            if need.work in mentioned or heads[need.work] in mentioned.values()
        }
        # An uncommitted edit may be back in a moment.
        typing = {name for alert in alerts if alert.uncommitted for name in alert.works}
        owners_told = {work: mentioned[work] for work in typing & mentioned.keys()} | owners_told
        untold = [need for need in self._needs(look, self.muted) if need.work not in owners_told]
        for notice in _with_mentions(notices, untold, look):
            key = self.to.key(notice.name)
            outbox.put(key, self.to.address, notice.card, finding=notice.finding)
            summarised.pop(notice.name, None)
            resting |= {notice.name: [look.at, live[notice.name]]} if notice.name in live else {}
            for finding in (f for f in findings if f.number == notice.finding):
                post_accounts(outbox, key, self.to.address, finding)
        owners_told |= {need.work: heads[need.work] for need in untold}
        self.journal.set_mark(
            mark, {"summarised": summarised, "owners": owners_told, "resting": resting}
        )

    def _revisions(
        self, look: Look, alerts: Sequence[Alert], posted: Mapping[str, Letter]
    ) -> dict[str, Card]:
        cards = {}
        for finding in look.findings:
            if letter := posted.get(name := finding_name(finding)):
                card = finding_card(finding, look.project.name)
                cards[name] = owners.keeping_mentions(card, letter.card)
        for alert in alerts:
            if letter := posted.get(name := warning_name(alert)):
                if alert.cleared_at:
                    cards[name] = ended_card(letter.card, alert.replaced)
                elif alert.collisions and not _is_only_held(alert, look):
                    card = warning_card(alert.collisions, look)
                    cards[name] = owners.keeping_mentions(card, letter.card)
        return cards

    def _wants_finding(self, finding: Finding) -> bool:
        look = self.whole_look
        return (
            look.project.notices.finding == "now"
            and finding.verdict is None
            and finding.work not in look.older
            and finding.work not in look.dormant
            and not self.muted.finding(finding)
            and not (self.to.beside_public and finding in look.for_public.findings)
        )

    def _wants_warning(self, alert: Alert) -> bool:
        look = self.whole_look
        return (
            look.project.notices.collision == "now"
            and not alert.cleared_at
            and not all(self.muted.collision(c.works, c.written_paths) for c in alert.collisions)
            and not (self.to.beside_public and _as_seen(alert, look.for_public, False) == alert)
        )

    def _needs(self, look: Look, muted: Muted) -> list[owners.Need]:
        def within(view: Look) -> list[owners.Need]:
            return list(owners.needs(view, muted, self.people, self.to.surface, ["now"]))

        if look.project.notices.owner != "now":
            return []
        in_public = within(look.for_public) if self.to.beside_public else []
        return [need for need in within(look) if need.work not in {n.work for n in in_public}]


def _as_seen(alert: Alert, look: Look, everything: bool) -> Alert:
    if everything:
        return alert
    visible = {work.name for work in look.works}
    committed = {c.sides: c for c in look.forecast.collisions} if alert.uncommitted else {}
    public = (committed.get(c.sides) if c.uncommitted else c for c in alert.collisions)
    real = (c for c in public if c and c.is_own and not c.only_generated)
    return replace(alert, collisions=tuple(c for c in real if visible.issuperset(c.works)))


def _is_only_held(alert: Alert, look: Look) -> bool:
    """Its edits are gone for now, and with them the lines that its message names."""
    return alert.uncommitted and set(alert.collisions).isdisjoint(look.forecast.collisions)


def _with_mentions(notices: list[Notice], needs: list[owners.Need], look: Look) -> list[Notice]:
    """An owner is named in the first new message about their work, or else in one of its own."""
    result = []
    for notice in notices:
        card = owners.copied_to(notice.card, (need for need in needs if need.work in notice.works))
        needs = [need for need in needs if need.work not in notice.works]
        result.append(replace(notice, card=card))
    for need in needs:
        name = f"owner:{look.project_id}:{look.at}:{need.work}"
        result.append(Notice(name, owners.nudge_card(need, look.project.name), frozenset()))
    return result
