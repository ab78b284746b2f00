import pytest

from woo_assist.console import Console
from woo_assist.errors import CannotStart
from woo_assist.settings.environment import load_environment


@pytest.fixture
def dot_env(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


@pytest.mark.parametrize(
    "saved",
    [
        b"WOO_ASSIST_CHAT_MODEL=qwen\nWOO_ASSIST_ENABLED=false\nWOO_ASSIST_CHAT_URL=\n",
        b"\xef\xbb\xbfWOO_ASSIST_CHAT_MODEL=qwen\r\nWOO_ASSIST_ENABLED=FALSE\r\n",
        b'export woo_assist_chat_model = " qwen "\nOTHER=1\nWOO_ASSIST_ENABLED=off # for now\n',
    ],
)
def test_a_dot_env_is_read_as_people_save_it(dot_env, saved):
    dot_env.write_bytes(saved)
    environment = load_environment()
    assert (environment.chat_model, environment.enabled) == ("qwen", False)
    assert environment.chat_url == "http://127.0.0.1:11434/v1"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"WOO_ASSIST_CHAT_API=anthropic", "WOO_ASSIST_CHAT_API: .*'chat', 'responses', 'messages' or 'ollama'"),
        (b"WOO_ASSIST_ENABLED=maybe", "WOO_ASSIST_ENABLED"),
        (b"WOO_ASSIST_CHAT_URL=api.example.com/v1", "WOO_ASSIST_CHAT_URL: it must be an address"),
        ("WOO_ASSIST_CHAT_MODEL=qwen".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_value_is_named(dot_env, saved, cause):
    dot_env.write_bytes(saved)
    with pytest.raises(CannotStart, match=cause):
        load_environment()


@pytest.mark.parametrize(
    ("saved", "protocol"),
    [
        ("WOO_ASSIST_CHAT_URL=\nWOO_ASSIST_CHAT_API= ", "ollama"),
        ("WOO_ASSIST_CHAT_URL=https://models.example/v1", "chat"),
        ("WOO_ASSIST_CHAT_API=chat", "chat"),
        ("WOO_ASSIST_CHAT_URL=http://gpu.example:11434\nWOO_ASSIST_CHAT_API=Ollama", "ollama"),
    ],
)
def test_ollama_s_protocol_is_used_unless_a_protocol_or_an_address_is_set(dot_env, saved, protocol):
    dot_env.write_text(saved)
    assert load_environment().chat_protocol == protocol


def test_the_key_file_is_private_and_another_key_is_refused(console, environment):
    key_file = environment.home / "secret.key"
    assert key_file.stat().st_mode & 0o077 == 0
    key_file.write_text("another")
    with pytest.raises(CannotStart, match="is not the key"), Console(environment=environment):
        pass
