import pytest

from release.shop import open_released_shop


@pytest.fixture
def shop(tmp_path):
    return open_released_shop(tmp_path / "shop")
