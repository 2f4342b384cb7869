"""A course platform on loopback. Its side of LTI is the library lti1p3platform's."""

import functools
import html
import json
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService

from warpgrade.service.lti.column import CANVAS_EXTENSION, RESULT_SCOPE
from warpgrade.service.lti.models import Platform

ROLES = "http://purl.imsglobal.org/vocab/lis/v2/membership#"


@functools.cache
def key_pair(name):
    key = JWK.generate(kty="RSA", size=2048)
    return key.export_to_pem(True, None).decode(), key.export_to_pem().decode()


def is_new(score):
    return score.get(CANVAS_EXTENSION, {}).get("new_submission", True)


class _Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self, **_):
        return self._registration


class _Request(Request):
    def build_metadata(self, request):
        return request


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data, **_):
        return launch_data


class _Grades(AssignmentsGradesService):
    find_lineitems = find_lineitem = create_lineitem = None
    update_lineitem = delete_lineitem = get_results = None

    def update_score(self, platform, score):
        return platform.take_score(score)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        route = getattr(self.server.platform, f"on{address.path.replace('/', '_')}", None)
        status, text = route(self, dict(parse_qsl(address.query)), body) if route else (404, "")
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if text[:1] == "<" else "application/json")
        self.end_headers()
        self.wfile.write(text.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class CoursePlatform:
    """Its gradebook keeps the strictest of Canvas's and Moodle's rules."""

    def __init__(self, tool_url, host="127.0.0.1"):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.platform = self
        self.url = f"http://{host}:{self.server.server_port}"
        self.scores, self.links, self.failures, self.custom = [], [], [], {}
        self.attempts, self.attempt_limit, self.submitted_at = 0, None, None
        self.grade = None
        """As a share of the full marks. Setting it is what an instructor does on the platform."""
        self.shares_results = True
        private, public = key_pair("platform")
        self.registration = (
            Registration()
            .set_iss("https://courses.example.test")
            .set_client_id("client-1")
            .set_deployment_id("deployment-1")
            .set_oidc_login_url(f"{tool_url}/lti/login/")
            .set_launch_url(f"{tool_url}/lti/launch/")
            .set_deeplink_launch_url(f"{tool_url}/lti/launch/")
            .set_tool_key_set_url(f"{tool_url}/lti/keys/")
            .set_platform_private_key(private)
            .set_platform_public_key(public)
        )
        self.configuration = _Configuration(registration=self.registration)
        self.record = Platform.objects.create(
            name="Courses",
            issuer=self.registration.get_iss(),
            client_id="client-1",
            deployment_ids="deployment-0\r\ndeployment-1",
            login_url=f"{self.url}/authorize",
            token_url=f"{self.url}/token",
            keys_url=f"{self.url}/keys",
        )

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def login_url(self, user, role="Learner", purpose="open"):
        login = _Login(None, self.configuration)
        login.set_lti_message_hint(f"{role} {purpose}")
        return login.initiate_login(user)

    def sign_launch(self, query, **claims):
        role, purpose = query["lti_message_hint"].split()
        launch = _Launch(_Request({"get_data": query}), self.configuration)
        user = query["login_hint"]
        launch.set_user_data(user, [ROLES + role], f"<b>{user}</b>", "same@example.test")
        launch.set_launch_context_claim("course-1")
        launch.set_resource_link_claim("link-1")
        launch.set_custom_parameters_claim(self.custom)
        columns = (f"{self.url}/items?type_id=3", f"{self.url}/item?type_id=3")
        launch.set_ags(*columns, results_service_enabled=self.shares_results)
        launch.set_extra_claims(claims)
        if purpose == "link":
            launch.set_dl(f"{self.url}/linked", extra_data="echo me")
        return launch.lti_launch()

    def take_score(self, score):
        def second(each):
            return datetime.fromisoformat(each["timestamp"]).replace(microsecond=0)

        if self.scores and second(score) <= second(self.scores[-1]):
            return UpdateScoreStatus.OLD_TIMESTAMP
        if is_new(score):
            self.attempts += 1
            self.submitted_at = datetime.fromisoformat(score["submission"]["submittedAt"])
        # Canvas does not look at who gave the grade that this flag keeps.
        keeps = score[CANVAS_EXTENSION].get("prioritize_non_tool_grade") and self.grade is not None
        if score["gradingProgress"] != "FullyGraded":
            self.grade = None
        elif not keeps:
            self.grade = score["scoreGiven"] / score["scoreMaximum"]
        self.scores.append(score)
        return UpdateScoreStatus.SUCCESS

    def on_course(self, handler, query, body):
        source = html.escape(self.login_url(**query))
        return 200, f'<iframe src="{source}" width="700" height="500"></iframe>'

    def on_authorize(self, handler, query, body):
        form = self.sign_launch(query)
        fields = "".join(f'<input name="{key}" value="{form[key]}">' for key in form)
        script = "<script>document.forms[0].submit()</script>"
        return 200, f'<form method="post" action="{form["launch_url"]}">{fields}</form>{script}'

    def on_keys(self, handler, query, body):
        return 200, json.dumps(self.configuration.get_jwks())

    def on_token(self, handler, query, body):
        return 200, json.dumps(self.configuration.get_access_token(dict(parse_qsl(body))))

    def on_linked(self, handler, query, body):
        self.links += self.configuration.validate_deeplinking_resp(dict(parse_qsl(body)))
        self.custom = self.links[-1]["custom"]
        return 200, "<p>Linked</p>"

    def on_item_scores(self, handler, query, body):
        if self.failures:
            return self.failures.pop(0), "{}"
        score_type = handler.headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
        if query != {"type_id": "3"} or not score_type:
            return 400, "{}"
        if is_new(json.loads(body)) and self.attempts == self.attempt_limit:
            return 422, '{"message": "The maximum number of allowed attempts has been reached"}'
        request = _Request({"method": "POST", "headers": handler.headers, "json": json.loads(body)})
        grades = _Grades(request, self.configuration, f"{self.url}/items")
        return grades.handle_resp(grades.handle_update_score, line_item_id=self).code, "{}"

    def on_item_results(self, handler, query, body):
        token = handler.headers["Authorization"].removeprefix("Bearer ")
        if not (self.shares_results and self.configuration.validate_token(token, [RESULT_SCOPE])):
            return 401, "{}"
        if query.get("type_id") != "3" or self.grade is None:
            return 200, "[]"
        # The column is out of 7, and its grades are kept to five decimals.
        score = round(7 * self.grade, 5)
        return 200, json.dumps(
            [{"userId": query["user_id"], "resultScore": score, "resultMaximum": 7}]
        )
