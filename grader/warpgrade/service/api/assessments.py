"""Routes for timed assessments, their sittings and their certificates."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from warpgrade.service.api import base
from warpgrade.service.api.base import INSTRUCTORS, Name, Number, caller, responses
from warpgrade.service.assessments import certificates, exams, models, records, sittings
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.reach import student_named, students_for

assessments_router = Router(auth=base.PEOPLE, tags=["assessments"])
certificates_router = Router(auth=base.PEOPLE, tags=["certificates"])


class Assessment(Schema):
    id: str
    title: str
    pass_mark: float = Field(description="A percentage of all the points.")
    minutes: int | None
    basis: str
    open: bool = Field(alias="is_open")


class AssessmentChange(base.Body):
    open: bool
    basis: Literal["modelled", "measured"] | None = Field(
        None, description="Only with opening. By default, it stays as it is."
    )


class Certificate(Schema):
    id: UUID
    assessment: str = Field(alias="sitting.exam_id")
    holder: str
    title: str
    course: str
    criteria: str
    speed: str
    issued_at: datetime
    revoked_at: datetime | None
    link: str

    @staticmethod
    def resolve_link(certificate: models.Certificate) -> str:
        return certificates.link_to(certificate)


class SignedCertificate(Certificate):
    credential: str = Field(description="Open Badges 3.0, as a JSON Web Token.")


class Credential(base.Body):
    credential: Annotated[str, Field(max_length=2**16)]


class ProblemScore(Schema):
    assignment: str = Field(alias="problem.assignment.slug", description="Submit to this.")
    points: float = Field(alias="problem.points")
    score: float | None
    pending: int


class Sitting(Schema):
    id: int = Field(alias="sitting.pk")
    assessment: str = Field(alias="sitting.exam_id")
    student: str = Field(alias="sitting.student.username")
    number: int = Field(alias="sitting.number")
    started_at: datetime = Field(alias="sitting.started_at")
    ends_at: datetime | None = Field(alias="sitting.ends_at")
    state: Literal["passed", "revoked", "running", "waiting", "failed"]
    score: float
    points: float
    needed: float
    problems: list[ProblemScore] = Field(alias="marks")
    certificate: Certificate | None


class ExtraTime(base.Body):
    student: Name
    minutes: Annotated[int, Field(ge=0, le=sittings.MAX_EXTRA_MINUTES, description="In all.")]


class Allowance(Schema):
    student: str = Field(alias="student.username")
    extra_minutes: int
    sittings: int


@assessments_router.get("/assessments", response=responses({200: list[Assessment]}))
def list_assessments(request: HttpRequest) -> list[models.Exam]:
    return list(exams.all_exams().values())


@assessments_router.patch(
    "/assessments/{id}", auth=INSTRUCTORS, response=responses({200: Assessment})
)
def change_assessment(request: HttpRequest, id: Name, body: AssessmentChange) -> models.Exam:
    """Opening reads the course file afresh. A new `basis` regrades all that was submitted."""
    exam = _exam(id)
    if body.open:
        return exams.open_exam(id, body.basis or exam.basis)
    if body.basis:
        raise Refusal("invalid", "basis: it is chosen when the assessment is opened.")
    exams.close_exam(exam)
    return _exam(id)


@assessments_router.get("/assessments/{id}/sittings", response=responses({200: list[Sitting]}))
def list_sittings(request: HttpRequest, id: Name) -> list[sittings.Outcome]:
    """A student gets their own."""
    found = _sittings(request).filter(exam=_exam(id).pk).order_by("student__username", "number")
    return [sittings.outcome_of(each) for each in found]


@assessments_router.post("/assessments/{id}/sittings", response=responses({200: Sitting}))
def start_sitting(request: HttpRequest, id: Name) -> sittings.Outcome:
    """Start the caller's clock. If they have a sitting running, this gives that one."""
    return sittings.outcome_of(sittings.start(_exam(id), caller(request)))


@assessments_router.get(
    "/assessments/{id}/sittings.csv",
    auth=base.STAFF,
    response=responses({}),
    openapi_extra=base.non_json_response("text/csv"),
)
def get_sittings_csv(request: HttpRequest, id: Name) -> HttpResponse:
    return base.csv_response(records.sittings_csv(_exam(id), students_for(caller(request))))


@assessments_router.get(
    "/assessments/{id}/allowances", auth=INSTRUCTORS, response=responses({200: list[Allowance]})
)
def list_allowances(request: HttpRequest, id: Name) -> QuerySet[models.Allowance]:
    """Who has extra time or a retake."""
    found = models.Allowance.objects.filter(exam=_exam(id).pk).select_related("student")
    return found.order_by("student__username")


@assessments_router.post(
    "/assessments/{id}/extra-time", auth=INSTRUCTORS, response=responses({200: Allowance})
)
def give_extra_time(request: HttpRequest, id: Name, body: ExtraTime) -> models.Allowance:
    """Before, during or after a sitting. It replaces what the student had."""
    exam, student = _exam(id), student_named(caller(request), body.student)
    sittings.give_extra_time(exam, student, body.minutes)
    return sittings.allowance_of(exam, student)


@assessments_router.post(
    "/sittings/{id}/retake", auth=INSTRUCTORS, response=responses({200: Allowance})
)
def allow_retake(request: HttpRequest, id: Number) -> models.Allowance:
    found = get_object_or_404(_sittings(request), pk=id)
    sittings.allow_retake(found.exam, found.student)
    return sittings.allowance_of(found.exam, found.student)


@certificates_router.post(
    "/sittings/{id}/certificate", auth=INSTRUCTORS, response=responses({200: Certificate})
)
def reissue_certificate(request: HttpRequest, id: Number) -> models.Certificate:
    """Replace one that was revoked. One that is valid is given back as it is."""
    return certificates.reissue(get_object_or_404(_sittings(request), pk=id))


@certificates_router.delete(
    "/sittings/{id}/certificate", auth=INSTRUCTORS, response=responses({204: None})
)
def revoke_certificate(request: HttpRequest, id: Number) -> Status[None]:
    """Its link and its credential are refused for good."""
    certificates.revoke(get_object_or_404(_sittings(request), pk=id))
    return Status(204, None)


@certificates_router.get("/certificates", response=responses({200: list[Certificate]}))
def list_certificates(request: HttpRequest) -> QuerySet[models.Certificate]:
    """A student gets their own."""
    found = models.Certificate.objects.filter(sitting__in=_sittings(request))
    return found.select_related("sitting")


@certificates_router.post("/certificates/verify", auth=None, response=responses({200: Certificate}))
def verify_certificate(request: HttpRequest, body: Credential) -> models.Certificate:
    """Needs no token. An altered credential is `invalid`, and a revoked one `revoked`."""
    return certificates.verify(body.credential)


@certificates_router.get(
    "/certificates/{uuid:id}", auth=None, response=responses({200: SignedCertificate})
)
def get_certificate(request: HttpRequest, id: UUID) -> models.Certificate:
    """Needs no token: as with its link, the id is the only secret."""
    found = get_object_or_404(models.Certificate, pk=id)
    return certificates.verify(certificates.credential_of(found))


def _exam(name: str) -> models.Exam:
    if exam := exams.all_exams().get(name):
        return exam
    raise Refusal("not-found", f'There is no assessment "{name}".')


def _sittings(request: HttpRequest) -> QuerySet[models.Sitting]:
    own = models.Sitting.objects.filter(student__in=students_for(caller(request)))
    return own.select_related("exam", "student")
