"""What the collector is measured against: `python -m benchmarks.ingest_baselines [DATABASE]`.

Without a database, an endpoint that does nothing. With one, the usual first collector: a pydantic
body, an ORM session and a commit for each request. Both run on the collector's uvicorn settings.
"""

import datetime
import sys

from fastapi import FastAPI
from pydantic import BaseModel
from sqlalchemy import JSON, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from hubbub.wire import REPORTS_PATH
from hubbub_store.serving import serve


class Base(DeclarativeBase):
    pass


class Report(Base):
    __tablename__ = "reports"

    id: Mapped[str] = mapped_column(primary_key=True)
    metric: Mapped[str]
    digest: Mapped[str]
    day: Mapped[datetime.date]
    segment: Mapped[dict] = mapped_column(JSON)
    reports: Mapped[str]


class Body(BaseModel):
    id: str
    metric: str
    digest: str
    day: datetime.date
    segment: dict[str, str]
    reports: str


def empty_app():
    app = FastAPI()

    @app.post(REPORTS_PATH)
    async def nothing():
        return {}

    return app


def orm_app(url):
    app = FastAPI()
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    Base.metadata.create_all(engine)

    @app.post(REPORTS_PATH)
    def store(body: Body):
        with Session(engine) as session:
            session.add(Report(**body.model_dump()))
            session.commit()
        return {"id": body.id, "status": "accepted"}

    return app


if __name__ == "__main__":
    serve(orm_app(sys.argv[1]) if sys.argv[1:] else empty_app(), "127.0.0.1", 0)
