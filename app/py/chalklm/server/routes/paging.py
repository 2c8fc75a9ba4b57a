"""A list comes in pages. While there is more, a Link header gives the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Query, Request, Response
from sqlalchemy import ColumnElement, Select

T = TypeVar("T")
Selection = TypeVar("Selection", bound=Select)  # type: ignore[type-arg]
LARGEST = 2**31 - 1


@dataclass
class _Page:
    request: Request
    response: Response
    limit: Annotated[int, Query(ge=1, le=500)] = 100
    after: Annotated[int, Query(ge=-LARGEST, le=LARGEST, description="As the Link header gives it.")] = -LARGEST

    def of(self, query: Selection, number: ColumnElement[int]) -> Selection:
        return query.where(number > self.after).order_by(number).limit(self.limit + 1)

    def cut(self, numbered: Sequence[tuple[int, T]]) -> list[T]:
        rest = [(number, item) for number, item in numbered if number > self.after]
        if len(rest) > self.limit:
            query = self.request.url.include_query_params(after=rest[self.limit - 1][0]).query
            self.response.headers["link"] = f'<?{query}>; rel="next"'
        return [item for _, item in rest[: self.limit]]


Page = Annotated[_Page, Depends()]
