import pytest

from bot.errors import ConfigError
from bot.store.database import connect


def test_a_password_with_an_at_sign_is_refused_unshown():
    with pytest.raises(ConfigError, match="%40") as refusal:
        connect("postgresql://bot:dummy@password@127.0.0.1/bot")
    assert "dummy" not in str(refusal.value)
