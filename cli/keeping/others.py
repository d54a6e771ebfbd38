"""On a shared log, removes this home's copies of what another home was told to forget."""

from contextlib import suppress

from lodemap.cli.application import Application
from lodemap.cli.keeping.scrub import drop_derived
from lodemap.domain.payloads import Forgotten, PayloadsErased
from lodemap.domain.progress import Reporter
from lodemap.ingest.drafts import drafted


def follow_erasures(app: Application, reporter: Reporter) -> None:
    if app.log.is_local:
        return
    note, since = app.home / "erasures-followed", 0
    with app.erasing:
        with suppress(FileNotFoundError, ValueError):
            position, chain = note.read_text().split()
            since = int(position) if app.log.hash_at(int(position)) == chain else 0
        erasures = list(app.log.read(after=since, names=[PayloadsErased.NAME, Forgotten.NAME]))
        projects = {
            each.envelope.project
            for each in erasures
            if each.envelope.origin != app.log.origin
            and (not isinstance(each.event, PayloadsErased) or each.event.is_forgetting)
        }
        drop_derived(app, projects - {""}, reporter)
        if erasures:
            with drafted(note) as draft:
                draft.write_text(f"{erasures[-1].position} {erasures[-1].hash}")
