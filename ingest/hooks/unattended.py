"""Tells the prompts that a timer, a monitor or another agent sent from those that a person typed."""

import os

from lodemap.ingest.hooks.quick_json import loads

TIMER_TOOLS = ("CronCreate", "ScheduleWakeup")
"""Claude Code's. Their `prompt` is later submitted as if it had been typed."""
TIMER_SOURCES = ("loop_wakeup", "schedule_wakeup", "poll_event")
_OPENINGS = (
    "<scheduled-task",
    "<<autonomous-loop",
    "<heartbeat",
    "<ci-monitor-event",
    "<teammate-message",
    "<cross-session-message",
    "[SCHEDULED TASK",
)
_SEARCHED_BYTES = 32_000_000


def is_unattended(prompt: str) -> bool:
    """By the wrapping that its client puts around it."""
    prompt = prompt.lstrip()
    is_automation = prompt.startswith("Automation: ") and "\nAutomation ID: " in prompt[:1000]
    return is_automation or prompt.startswith(_OPENINGS)


def was_scheduled(prompt: str, transcript: str) -> bool:
    """Whether the conversation set a timer with these very words, which then arrive with no wrapping."""
    if not os.path.isfile(transcript):
        return False
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - _SEARCHED_BYTES))
            data = file.read(_SEARCHED_BYTES)
    except OSError:
        return False
    for tool in TIMER_TOOLS:
        end = 0
        while (at := data.find(f'"{tool}"'.encode(), end)) >= 0:
            end = data.find(b"\n", at) + 1 or len(data)
            if prompt.strip() in _timer_prompts(data[data.rfind(b"\n", 0, at) + 1 : end]):
                return True
    return False


def _timer_prompts(line: bytes) -> list[str]:
    try:
        blocks = loads(line.decode(errors="replace"))["message"]["content"]
        return [each["input"]["prompt"].strip() for each in blocks if each.get("name") in TIMER_TOOLS]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return []
