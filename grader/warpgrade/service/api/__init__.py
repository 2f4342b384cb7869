"""The HTTP interface for programs: `/api/v1`, `/health` and `/metrics`.

Under `/api/v1`, the names and docstrings of views and schemas are published in the OpenAPI
document.
"""
