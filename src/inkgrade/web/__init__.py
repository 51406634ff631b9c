"""The web app. A view parses the request, calls `inkgrade.exam` or `inkgrade.read`, and renders the result.

server, app, context        start-up, error handling, and the state that requests share
security, accounts, auth    host and origin checks, grader accounts, and sign-in
home, setup, key_form, pages, images, review, results, reading    the views, one blueprint each
api, serializers            the JSON API and its documented fields
fields, uploads             request parsing
pagination, zip_stream      response helpers
i18n                        the interface language
"""
