"""Every route of the service, except the API's and the staff's, which are declared with them."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from warpgrade.service.api import monitoring
from warpgrade.service.api.root import api, browse
from warpgrade.service.lti import views as lti
from warpgrade.service.pages import (
    account,
    assignment,
    certificates,
    comparison,
    course,
    review,
    runs,
)

_pages = [
    path("", course.home, name="home"),
    path("assignments/<slug:slug>/", assignment.assignment, name="assignment"),
    path("assignments/<slug:slug>/figures/<path:name>", assignment.figure, name="figure"),
    path("assignments/<slug:slug>/leaderboard/", assignment.show_leaderboard, name="leaderboard"),
    path("submissions/<uuid:id>/", assignment.submission, name="submission"),
    path("submissions/<uuid:id>/status", assignment.submission_status, name="submission-status"),
    path("submissions/<uuid:id>/report", assignment.submission_report, name="submission-report"),
    path("submissions/<uuid:id>/source", assignment.submission_source, name="submission-source"),
    path("submissions/<uuid:id>/comparison/", comparison.comparison, name="comparison"),
    path("runs/<uuid:id>/status", runs.status, name="run-status"),
    path("runs/<uuid:id>/report", runs.report, name="run-report"),
    path("submissions/<uuid:id>/request", review.request_regrade, name="request-regrade"),
    path("assessments/<path:name>/", course.assessment, name="assessment"),
    path("account/", account.account, name="account"),
    path("account/tokens/", account.new_token, name="new-token"),
    path("account/tokens/<int:id>/revoke/", account.revoke_token, name="revoke-token"),
    path("certificates/", certificates.verify, name="verify"),
    path("certificates/key.json", certificates.key, name="credential-key"),
    path("certificates/<uuid:id>/", certificates.certificate, name="certificate"),
    path("certificates/<uuid:id>/credential.jwt", certificates.credential, name="credential"),
]

urlpatterns = [
    path("health", monitoring.health, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("sign-in/", account.how_to_sign_in, name="sign-in"),
    path("sign-in/<slug:secret>/", account.follow_link, name="sign-in-link"),
    path("sign-out/", account.sign_out, name="sign-out"),
    path("lti/login/", lti.login, name="lti-login"),
    path("lti/launch/", lti.launch, name="lti-launch"),
    path("lti/choose/", lti.choose, name="lti-choose"),
    path("lti/keys/", lti.keys, name="lti-keys"),
    *_pages,
    path("teaching/", include("warpgrade.service.pages.teaching.urls")),
    path("api/", browse, name="browse-api"),
    path("api/v1/", api.urls),
    # The admin site's own sign-in form asks for a password, and accounts have none.
    path("admin/login/", RedirectView.as_view(pattern_name="sign-in"), name="admin-sign-in"),
    path("admin/", admin.site.urls),
]
