"""What the routes take and give. Times are seconds since 1970."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from chalklm.data.dataset import tidy

# White space, control characters, and the marks that turn the direction of the text after them.
_GAPS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]+")


def encodable(value: Any) -> Any:
    """Half of a character, which JavaScript leaves when it cuts a string, becomes a question mark."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def one_line(value: Any) -> Any:
    return _GAPS.sub(" ", tidy(encodable(value))).strip() if isinstance(value, str) else value


def as_id(text: str) -> str:
    """What is not an id matches nothing, and never reaches the database."""
    return text if re.fullmatch("[0-9a-f]{32}", text) else ""


Text = BeforeValidator(encodable)
Line = BeforeValidator(one_line)
Word = Annotated[str, Field(max_length=40), Text]
Nickname = Annotated[str, Field(min_length=1, max_length=40), Line]
ClassName = Annotated[str, Field(min_length=1, max_length=80), Line]
Count = Annotated[int, Field(ge=0, le=10**12)]
Curve = Annotated[list[tuple[Count, float]], Field(max_length=64, description="Pairs of a step and its loss.")]
LinkParameters = Annotated[dict[Word, Annotated[str, Field(max_length=4000), Text]], Field(max_length=100)]
Id = Annotated[str, AfterValidator(as_id)]

Kind = Literal["checkpoint", "dataset", "notebook"]
Purpose = Literal["own", "shared", "hand-in", "backup"]
Stuck = Literal["away", "failed", "stalled", "not-started", "not-learning"]


class Message(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, json_schema_serialization_defaults_required=True)


class Refusal(Message):
    detail: str


class Health(Message):
    status: Literal["ok"] = "ok"


class Lesson(Message):
    dataset: Annotated[str, Field(max_length=255), Text] | None = None
    checkpoint: Word | None = None
    settings: LinkParameters = {}
    hidden: Annotated[list[Word], Field(max_length=100)] = []
    note: Annotated[str, Field(max_length=2000), Text] = ""
    guide: Annotated[str, Field(max_length=30_000), Text] | None = Field(
        default=None, description="The id of one of Learn's lessons, or the Markdown of an edited one."
    )
    mask: bool = Field(default=True, description="Whether slurs are masked.")


class NewClass(Message):
    name: ClassName


class ClassChange(Message):
    name: ClassName | None = None
    lesson: Lesson | None = None


class Class(Message):
    id: str
    name: str
    created: float
    joining: bool
    lesson: Lesson
    revision: int = Field(description="Rises when the lesson changes.")
    pupils: int
    used_bytes: int
    quota_bytes: int


class KnownCode(Message):
    code: Word | None = None


class Link(Message):
    address: str
    qr: str = Field(description="An SVG picture, as a data: URL.")


class Invitation(Message):
    code: str
    reachable: bool = Field(description="False if the server listens on loopback alone.")
    links: list[Link]


class Membership(Message):
    pupil_id: str
    nickname: str
    class_id: str
    class_name: str
    lesson: Lesson
    revision: int
    renewals: int = Field(description="How often the teacher has replaced the personal code.")


class Me(Message):
    role: Literal["visitor", "teacher", "pupil"]
    teacher: str | None = None
    membership: Membership | None = None


class Naming(Message):
    nickname: Nickname


class Joining(Naming):
    code: Word


class PersonalCode(Message):
    personal_code: Word


class Welcome(PersonalCode):
    token: str
    membership: Membership


class Desk(Message):
    """The part of a pupil's backup that is not a file."""

    settings: LinkParameters = {}
    code: Annotated[str, Field(max_length=250_000), Text] | None = None


class Report(Message):
    state: Literal["idle", "starting", "training", "failed"]
    backend: Word = ""
    step: Count = 0
    steps: Count = 0
    loss: float | None = None
    validation_loss: float | None = None
    curve: Curve = []
    validation_curve: Curve = []
    sample: Annotated[str, Field(max_length=500), Text] = ""
    problem: Annotated[str, Field(max_length=300), Text] = ""
    edited: bool = False
    waiting: float = Field(default=0, ge=0, description="Seconds since the state or the step last changed.")


class Run(Message):
    """How a hand-in's run went, as its checkpoint tells it."""

    id: Word = ""
    backend: Word = Field(default="", description="The one that the pupil had reported last.")
    step: Count = 0
    loss: float | None = None
    validation_loss: float | None = None
    curve: Curve = []
    validation_curve: Curve = []
    sample: Annotated[str, Field(max_length=500), Text] = ""


class Answer(Message):
    question: Annotated[str, Field(max_length=500), Line]
    answer: Annotated[str, Field(max_length=2000), Text]


class Sheet(Message):
    """How far a pupil has come in one of Learn's lessons."""

    id: Annotated[str, Field(max_length=100), Line]
    title: Annotated[str, Field(max_length=200), Line]
    done: Count
    steps: Count
    answers: Annotated[list[Answer], Field(max_length=40)] = []


SHEETS = TypeAdapter(list[Sheet])


class Seat(Message):
    pupil_id: str
    nickname: str
    report: Report | None
    seen: float | None = Field(description="Seconds since the last report.")
    stuck: Stuck | None
    hand_ins: int
    handed_in: Run | None = Field(description="The run of the latest hand-in, while the report tells of none.")
    sheets: list[Sheet] = Field(description="The one that was last worked on comes last.")


class Score(Message):
    bits_per_byte: float = Field(ge=0)
    text: Annotated[str, Field(max_length=255, description="The name of the text that was scored."), Line]


class Marking(Message):
    published: bool | None = None
    score: Score | None = None


class File(Message):
    id: str
    kind: Kind
    name: str
    bytes: int
    sha256: str
    created: float
    purpose: Purpose
    class_id: str | None
    pupil_id: str | None
    nickname: str | None
    published: bool
    edited: bool
    parameters: int
    step: int
    score: Score | None
    run: Run | None


class Dataset(Message):
    name: str
    title: str
    credit: str = ""
    file: str = Field(description="A file name, whose extension says how to read it.")
    bytes: int
    url: str = Field(description="Relative to the page.")
    purpose: Purpose | None = None
