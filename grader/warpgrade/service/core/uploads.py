"""Files that come with a form."""

from django.http import HttpRequest

from warpgrade.service.core.errors import Refusal


def refuse_second_file(request: HttpRequest) -> None:
    """Django would give only the last, and the others would be dropped without a word."""
    count = sum(len(files) for _, files in request.FILES.lists())
    if count > 1:
        raise Refusal(
            "invalid", f"file: {count} files were sent, and one is taken. Send several as one zip."
        )
