"""The schema. A change here needs a new file in migrations/versions/."""

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Integer, MetaData, Table, Text, UniqueConstraint

schema = MetaData(
    naming_convention={
        "ix": "%(table_name)s_%(column_0_name)s_index",
        "uq": "%(table_name)s_%(column_0_N_name)s_unique",
        "fk": "%(table_name)s_%(column_0_name)s_key",
        "pk": "%(table_name)s_primary",
    }
)

teachers = Table(
    "teachers",
    schema,
    Column("name", Text, primary_key=True),
    Column("secret_hash", Text, nullable=False, unique=True),
)

classes = Table(
    "classes",
    schema,
    Column("number", Integer, primary_key=True),  # the order of a list
    Column("id", Text, nullable=False, unique=True),
    Column("teacher", Text, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("code_hash", Text, unique=True),  # null while joining is closed
    Column("lesson", Text, nullable=False),  # JSON
    Column("revision", Integer, nullable=False),
)

pupils = Table(
    "pupils",
    schema,
    Column("id", Text, primary_key=True),
    Column("class_id", ForeignKey("classes.id", ondelete="CASCADE"), nullable=False),
    Column("nickname", Text, nullable=False),
    Column("folded", Text, nullable=False),  # the nickname without its case
    Column("joined", Double, nullable=False),
    Column("code_hash", Text, nullable=False, unique=True),
    Column("token_hash", Text, unique=True),
    Column("seen", Double),
    Column("report", Text),  # JSON
    Column("desk", Text),  # JSON
    Column("sheets", Text),  # JSON
    Column("renewals", Integer, nullable=False, server_default="0"),  # of the personal code
    UniqueConstraint("class_id", "folded"),
)

# Every hash that may have bytes in storage. A row goes only after its bytes have.
contents = Table("contents", schema, Column("sha256", Text, primary_key=True))

files = Table(
    "files",
    schema,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("teacher", Text, nullable=False, index=True),  # whose it is, or whose class it is in
    Column("class_id", ForeignKey("classes.id", ondelete="CASCADE"), index=True),
    Column("pupil_id", ForeignKey("pupils.id", ondelete="CASCADE"), index=True),
    Column("name", Text, nullable=False),
    Column("sha256", ForeignKey("contents.sha256"), nullable=False, index=True),
    Column("bytes", BigInteger, nullable=False),
    Column("created", Double, nullable=False),
    Column("whole", Boolean, nullable=False),  # false until the bytes are durable
    Column("published", Boolean, nullable=False),
    Column("edited", Boolean, nullable=False),
    Column("parameters", BigInteger, nullable=False),
    Column("step", BigInteger, nullable=False),
    Column("score", Text),  # JSON
    Column("run", Text),  # JSON, of a hand-in
)

attempts = Table(
    "attempts",
    schema,
    Column("key", Text, primary_key=True),  # a hash of who tried what
    Column("ends", Double, nullable=False),
    Column("used", Integer, nullable=False),
)
