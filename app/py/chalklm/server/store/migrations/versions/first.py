"""The schema of release 0.1."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Integer, PrimaryKeyConstraint, Text
from sqlalchemy import UniqueConstraint as Unique

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "teachers",
        Column("name", Text),
        Column("secret_hash", Text, nullable=False),
        PrimaryKeyConstraint("name", name="teachers_primary"),
        Unique("secret_hash", name="teachers_secret_hash_unique"),
    )
    op.create_table(
        "classes",
        Column("number", Integer),
        *(Column(name, Text, nullable=False) for name in ("id", "teacher", "name", "lesson")),
        Column("created", Double, nullable=False),
        Column("code_hash", Text),
        Column("revision", Integer, nullable=False),
        PrimaryKeyConstraint("number", name="classes_primary"),
        Unique("id", name="classes_id_unique"),
        Unique("code_hash", name="classes_code_hash_unique"),
    )
    op.create_table(
        "pupils",
        *(Column(name, Text, nullable=False) for name in ("id", "nickname", "folded", "code_hash")),
        Column("class_id", Text, _cascade("classes.id", "pupils_class_id_key"), nullable=False),
        Column("joined", Double, nullable=False),
        Column("seen", Double),
        *(Column(name, Text) for name in ("token_hash", "report", "desk")),
        PrimaryKeyConstraint("id", name="pupils_primary"),
        Unique("class_id", "folded", name="pupils_class_id_folded_unique"),
        Unique("code_hash", name="pupils_code_hash_unique"),
        Unique("token_hash", name="pupils_token_hash_unique"),
    )
    op.create_table("contents", Column("sha256", Text), PrimaryKeyConstraint("sha256", name="contents_primary"))
    op.create_table(
        "files",
        Column("number", Integer),
        *(Column(name, Text, nullable=False) for name in ("id", "kind", "purpose", "teacher", "name")),
        Column("class_id", Text, _cascade("classes.id", "files_class_id_key")),
        Column("pupil_id", Text, _cascade("pupils.id", "files_pupil_id_key")),
        Column("sha256", Text, ForeignKey("contents.sha256", name="files_sha256_key"), nullable=False),
        *(Column(name, BigInteger, nullable=False) for name in ("bytes", "parameters", "step")),
        *(Column(name, Boolean, nullable=False) for name in ("whole", "published", "edited")),
        Column("created", Double, nullable=False),
        Column("score", Text),
        PrimaryKeyConstraint("number", name="files_primary"),
        Unique("id", name="files_id_unique"),
    )
    op.create_table(
        "attempts",
        Column("key", Text),
        Column("ends", Double, nullable=False),
        Column("used", Integer, nullable=False),
        PrimaryKeyConstraint("key", name="attempts_primary"),
    )
    op.create_index("classes_teacher_index", "classes", ["teacher"])
    for column in ("teacher", "class_id", "pupil_id", "sha256"):
        op.create_index(f"files_{column}_index", "files", [column])


def _cascade(target: str, name: str) -> ForeignKey:
    return ForeignKey(target, name=name, ondelete="CASCADE")
