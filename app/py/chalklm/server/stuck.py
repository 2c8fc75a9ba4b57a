"""Which pupils on the board could use the teacher."""

from chalklm.server.messages import Report, Stuck

AWAY_SECONDS = 20
STALLED_SECONDS = 60
NOT_STARTED_SECONDS = 120
LEARNING_STEPS = 100  # by then the loss has fallen, unless something is wrong


def why_stuck(report: Report | None, silent_seconds: float) -> Stuck | None:
    if silent_seconds > AWAY_SECONDS:
        return "away"
    if report is None:
        return None
    if report.state == "failed":
        return "failed"
    if report.state == "idle":
        return "not-started" if report.step == 0 and report.waiting > NOT_STARTED_SECONDS else None
    if report.waiting > STALLED_SECONDS:
        return "stalled"
    losses = [loss for _, loss in report.curve]
    if len(losses) >= 8 and report.curve[-1][0] - report.curve[0][0] >= LEARNING_STEPS:
        return "not-learning" if min(losses[-4:]) >= losses[0] else None
    return None
