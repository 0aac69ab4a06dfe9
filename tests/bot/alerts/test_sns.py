"""SNS is played by a mock transport: no request leaves the process."""

import base64
import json

import httpx
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tests.bot.alerts import posts
from tests.bot.alerts.endpoint import Endpoint
from tests.fakes.certificates import self_signed

TOPIC = "arn:aws:sns:eu-west-1:111122223333:alarms"
HOST = "https://sns.eu-west-1.amazonaws.com"
CERTIFICATE_URL, SUBSCRIBE_URL = f"{HOST}/SimpleNotificationService-0a1b.pem", f"{HOST}/?Action=ConfirmSubscription"
KEY = rsa.generate_private_key(65537, 2048)
DIMENSIONS = [{"name": "Service", "value": "cart"}]
ALARM = {
    "AlarmName": "cart-5xx",
    "AlarmArn": posts.ARN,
    "AlarmDescription": None,
    "NewStateValue": "ALARM",
    "NewStateReason": posts.REASON,
    "StateChangeTime": "2026-03-04T10:16:02.410+0000",
    "Trigger": {
        "Namespace": "Shop",
        "MetricName": "Errors",
        "Statistic": "SUM",
        "ExtendedStatistic": None,
        "Period": 60,
        "Dimensions": DIMENSIONS,
    },
}


def signed(version="2", url=CERTIFICATE_URL, **fields):
    message = {"Type": "Notification", "MessageId": "1", "TopicArn": TOPIC, "Timestamp": "2026-03-04T10:16:02.470Z"}
    message |= {"Message": json.dumps(ALARM)} | fields
    text = "".join(f"{name}\n{value}\n" for name, value in sorted(message.items())).encode()
    signature = KEY.sign(text, padding.PKCS1v15(), hashes.SHA1() if version == "1" else hashes.SHA256())
    return message | {
        "SignatureVersion": version,
        "Signature": base64.b64encode(signature).decode(),
        "SigningCertURL": url,
    }


@pytest.fixture
def endpoint():
    def sns(request):
        endpoint.fetched.append(str(request.url))
        return httpx.Response(endpoint.status, content=self_signed(KEY), headers={"Location": f"{HOST}/moved.pem"})

    endpoint = Endpoint(posts.SETTINGS | {"sns": {"topics": [TOPIC]}}, sns_transport=httpx.MockTransport(sns))
    endpoint.fetched, endpoint.status = [], 200
    return endpoint


def test_an_alarm_reads_the_same_as_by_eventbridge_and_the_certificate_is_fetched_once(endpoint):
    expected = endpoint.read("eventbridge", posts.eventbridge())
    assert endpoint.read("sns", signed("1", Subject="ALARM: é")) == endpoint.read("sns", signed("2")) == expected
    assert endpoint.fetched == [CERTIFICATE_URL]


def test_math_and_composite_alarms(endpoint):
    stat = {
        "Metric": {"Namespace": "Shop", "MetricName": "Errors", "Dimensions": DIMENSIONS},
        "Period": 60,
        "Stat": "p99",
    }
    metrics = [
        {"Id": "e1", "Expression": "m1 * 2", "ReturnData": True},
        {"Id": "m1", "MetricStat": stat, "ReturnData": False},
    ]
    [math] = endpoint.read("sns", signed(Message=json.dumps(ALARM | {"Trigger": {"Metrics": metrics}})))
    [composite] = endpoint.read("sns", signed(Message=json.dumps({k: v for k, v in ALARM.items() if k != "Trigger"})))
    assert [(query["Id"], query["ReturnData"]) for query in json.loads(math.expression.removesuffix(">= 5.0"))] == [
        ("e1", True),
        ("m1", False),
    ]
    assert (math.labels["Service"], composite.name, composite.expression) == ("cart", "cart-5xx", "")


def test_a_subscription_is_confirmed_and_a_test_message_ignored(endpoint):
    assert endpoint.read("sns", signed(Type="SubscriptionConfirmation", SubscribeURL=SUBSCRIBE_URL, Token="t")) == []
    assert endpoint.read("sns", signed(Type="UnsubscribeConfirmation", SubscribeURL=SUBSCRIBE_URL, Token="t")) == []
    assert endpoint.read("sns", signed(Message="hello")) == []
    assert endpoint.fetched == [CERTIFICATE_URL, SUBSCRIBE_URL]


@pytest.mark.parametrize(
    "url",
    [
        "http://sns.eu-west-1.amazonaws.com/a.pem",
        "https://sns.eu-west-1.amazonaws.com.example.com/a.pem",
        "https://sns.eu-west-1.amazonaws.com@example.com/a.pem",
        "https://sns.s3-eu-west-1.amazonaws.com/a.pem",
        "https://sns.us-east-1.amazonaws.com/a.pem",
    ],
)
def test_no_other_host_is_asked(endpoint, url):
    assert endpoint.post("sns", signed(url=url)).status_code == 401
    assert endpoint.post("sns", signed(Type="SubscriptionConfirmation", SubscribeURL=url, Token="t")).status_code == 401
    assert endpoint.fetched == [CERTIFICATE_URL]


@pytest.mark.parametrize(
    ("body", "headers", "cause"),
    [
        (signed() | {"Message": json.dumps(ALARM | {"AlarmName": "other"})}, {}, "signature is wrong"),
        (signed() | {"Signature": "é"}, {}, "signature is wrong"),
        (signed(TopicArn=TOPIC.replace("1111", "9999")), {}, "not listed"),
        (signed(url=f"{HOST}/?Action=x.pem"), {}, "does not name an SNS certificate"),
        (ALARM, {"x-amz-sns-rawdelivery": "true"}, "raw message delivery"),
    ],
)
def test_what_cannot_be_trusted_is_refused(endpoint, body, headers, cause):
    reply = endpoint.post("sns", body, headers)
    assert (reply.status_code, endpoint.stored) == (401, [])
    assert cause in reply.json()["error"]


@pytest.mark.parametrize(("status", "answer"), [(302, 401), (500, 503)])
def test_redirects_are_not_followed_and_an_outage_is_retried(endpoint, status, answer):
    endpoint.status = status
    assert endpoint.post("sns", signed()).status_code == answer
    assert endpoint.fetched == [CERTIFICATE_URL]
