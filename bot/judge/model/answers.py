"""The forms that the model's answers take. It writes the fields in this order."""

from pydantic import BaseModel, Field

from bot.judge.model.raised import Severity


class Quoted(BaseModel):
    path: str
    line: int
    quote: str


class Flagged(Quoted):
    question: str
    reason: str


class Noted(Quoted):
    summary: str


class FirstAnswer(BaseModel):
    findings: list[Flagged]
    notes: list[Noted]


class SecondAnswer(BaseModel):
    case_against: str
    confirmed: bool
    probability: float = Field(ge=0, le=1)
    severity: Severity
    reason: str
