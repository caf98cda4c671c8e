import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a JSON value to a file, exactly as given."""

    def save(content, name="data.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
