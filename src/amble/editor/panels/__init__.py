"""The editor's windows. They draw what `documents` holds, and dispatch its commands."""

from amble.support.extras import require

require("imgui_bundle", extra="editor", purpose="the editor")
