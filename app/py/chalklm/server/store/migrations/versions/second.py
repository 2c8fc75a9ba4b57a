"""A hand-in's run, a pupil's lesson sheets, and how often their personal code has been renewed."""

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("files", Column("run", Text))
    op.add_column("pupils", Column("sheets", Text))
    op.add_column("pupils", Column("renewals", Integer, nullable=False, server_default="0"))
