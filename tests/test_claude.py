import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.agents import claude
from bot.agents.allowance import Allowance, OutOfMoney
from bot.agents.claude import Claude, CutOff, NotAnswered, TooLarge, text_of
from bot.agents.turn import Spent
from bot.config.settings import ModelSettings
from tests.fakes import model as fake
from tests.fakes import model_wire
from tests.fakes.model import Fail, Hang, ModelServer, Refuse, Say


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    with ModelServer() as server:
        yield server


def ask(model, step, allowance=None, **settings):
    model.always = lambda _: step
    settings = ModelSettings(**{"url": model.url} | settings)
    asked = [{"role": "user", "content": "Hello"}]
    return text_of(Claude(settings, allowance or Allowance(1)).ask(100, messages=asked))


def test_a_gateway_gets_only_the_key_that_the_config_names(model, monkeypatch):
    monkeypatch.setenv("GATE_KEY", "gate\n")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "other")
    assert ask(model, Say("Hi"), url=f"{model.url}/gate", key_env="GATE_KEY") == "Hi"
    (request,) = model.requests
    assert (request.path, request.key) == ("/gate/v1/messages", "gate")
    assert not {"Bearer other", "dummy-key"} & set(request.headers.values())
    with pytest.raises(NotAnswered, match="NO_SUCH_KEY is not set"):
        ask(model, Say("Hi"), key_env="NO_SUCH_KEY")


def test_a_redirect_is_not_followed(model, monkeypatch):
    moved = 307, {"location": f"{model.url}/elsewhere/messages"}, {}
    monkeypatch.setattr(model_wire, "error", lambda _: moved)
    with pytest.raises(NotAnswered, match="307"):
        ask(model, Fail(307))
    assert len(model.requests) == 1


def test_vertex_is_asked_with_the_named_token(model, monkeypatch):
    endpoint = "claude-sonnet-5-6:streamRawPredict"
    named = {"model": "claude-sonnet-5-6"}
    monkeypatch.setitem(fake._APIS, endpoint, lambda step, _: model_wire.messages(step, named))
    monkeypatch.setenv("CLOUD_ML_REGION", "global")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "shop")
    monkeypatch.setenv("CLOUD_KEY", "cloud")
    assert ask(model, Say("Hi"), provider="vertex", key_env="CLOUD_KEY") == "Hi"
    (request,) = model.requests
    assert "/projects/shop/locations/global/" in request.path and request.key == "cloud"


def test_bedrock_is_asked_with_its_own_key_and_never_anthropics(model, monkeypatch):
    monkeypatch.setitem(fake._APIS, "invoke-with-response-stream", model_wire.messages)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "cloud")
    with pytest.raises(TooLarge):
        ask(model, Fail(400, "Input is too long for requested model."), provider="bedrock")
    (request,) = model.requests
    assert request.path == "/model/claude-sonnet-5-6/invoke-with-response-stream"
    assert request.key == "cloud" and "dummy-key" not in json.dumps(request.headers)


def test_failures_are_told_apart_and_never_repeat_the_key(model):
    for step, kind, said in [
        (Fail(401, "Bad key dummy-key."), NotAnswered, "refused (Bad key [masked])"),
        (Fail(400, "context_management is unknown"), NotAnswered, "400: context_management"),
        (Say("", "model_context_window_exceeded"), TooLarge, "too large"),
        (Say("Hal", "max_tokens"), CutOff, "cut off"),
    ]:
        with pytest.raises(NotAnswered) as caught:
            ask(model, step)
        assert caught.type is kind and said in str(caught.value)


def test_a_model_that_hangs_is_given_up(model, monkeypatch):
    monkeypatch.setattr(claude, "REQUEST_SECONDS", 0.05)
    monkeypatch.setattr(Claude, "_stream", lambda *_: model.hang())
    with pytest.raises(NotAnswered, match="too long"):
        ask(model, Hang())


def test_answers_that_fail_are_paid_for(model, monkeypatch):
    spent = []
    money = Allowance(1, record=spent.append)
    with pytest.raises(NotAnswered, match="refused"):
        ask(model, Refuse(), money)
    assert money.used == pytest.approx((6000 * 2 + 4000 * 0.1 + 500 * 10) / 1e6)

    monkeypatch.setitem(fake._APIS, "messages", lambda *asked: model_wire.messages(*asked)[:3])
    with pytest.raises(NotAnswered, match="broke off"):
        ask(model, Say("word" * 100), money)
    assert spent[1] == Spent("claude-sonnet-5-6", 10_000, 200, pytest.approx(0.0144), "billed")

    monkeypatch.setitem(fake._APIS, "messages", lambda *_: [])
    with pytest.raises(NotAnswered, match="not a model's API"):
        ask(model, Say(""), money)


def test_an_unpriced_model_counts_as_the_dearest_until_the_ceiling_refuses(model):
    money = Allowance(0.121)
    model.always = lambda _: Say("Hi")
    unknown = Claude(ModelSettings(model="house-model", url=model.url), money)
    unknown.ask(100, messages=[])
    assert money.unpriced and money.used == pytest.approx(0.12)
    with pytest.raises(OutOfMoney) as caught:
        unknown.ask(100, messages=[])
    assert caught.value.own_ceiling and len(model.requests) == 1


def test_a_request_waits_for_money_that_another_has_only_set_aside():
    asked = threading.Event()

    def budget():
        asked.set()
        return 1, "the day's"

    money, order = Allowance(9, budget), []

    def second():
        with money.reserving(0.6):
            order.append("second")

    with ThreadPoolExecutor() as pool:
        with money.reserving(0.6):
            asked.clear()
            waiting = pool.submit(second)
            asked.wait()
            order.append("first")
        waiting.result()
    assert order == ["first", "second"]
