"""Posting to a Slack-compatible webhook. Its address is a secret, so no message here quotes it or an error about it."""

import http.client
import json
import ssl
import urllib.error
import urllib.request
from time import sleep
from typing import Any

TIMEOUT = 10.0
# Seconds before the second and the third attempt, unless the server asks for more.
PAUSES = (1.0, 4.0)
_LONGEST_PAUSE = 30.0


class Undelivered(Exception):
    pass


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A followed redirect would drop the body, and report success."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


def post(address: str, text: str) -> None:
    if not address.lower().startswith(("https://", "http://")):
        raise Undelivered("it is not an http or https address")
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    body = json.dumps({"text": escaped, "mrkdwn": False, "unfurl_links": False}).encode()
    for pause in (*PAUSES, None):
        asked = 0.0
        try:
            request = urllib.request.Request(address, body, {"Content-Type": "application/json"})
            urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT).close()
            return
        except urllib.error.HTTPError as error:
            error.close()
            reason = f"it answered HTTP {error.code}"
            if error.code < 500 and error.code not in (408, 429):
                raise Undelivered(reason) from None
            after = error.headers.get("Retry-After", "")
            asked = float(after) if after.isascii() and after.isdigit() else 0.0
        except (ValueError, http.client.InvalidURL):
            raise Undelivered("it is not a valid address") from None
        except (OSError, http.client.HTTPException) as error:
            reason = _describe_failure(error.reason if isinstance(error, urllib.error.URLError) else error)
        if pause is not None:
            sleep(min(max(pause, asked), _LONGEST_PAUSE))
    raise Undelivered(f"{reason} ({len(PAUSES) + 1} attempts)")


def _describe_failure(error: object) -> str:
    if isinstance(error, TimeoutError):
        return f"it did not answer in {TIMEOUT:g} seconds"
    if isinstance(error, ssl.SSLError):
        return "no secure connection could be made"
    return "it could not be reached"
