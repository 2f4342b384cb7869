"""The HTTP interface for programs: `/api/v1`, `/health` and `/metrics`.

The OpenAPI document publishes the names and docstrings of the views and schemas of `/api/v1`.
"""
