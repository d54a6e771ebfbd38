"""Moves this process's clock."""

from datetime import UTC, datetime, timedelta

from freezegun import freeze_time


def later(**time):
    """Use it in a `with`, around reads only: msgspec cannot put freezegun's times in an event.

    Run the command once before, so that no module is first imported with the false `datetime`.
    """
    return freeze_time(datetime.now(UTC) + timedelta(**time), tick=True)
