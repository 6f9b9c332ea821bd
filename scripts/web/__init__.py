"""Tests of the pages and of the OpenAPI description."""
