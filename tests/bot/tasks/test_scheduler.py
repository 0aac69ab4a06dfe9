import threading

from bot.tasks import scheduler


def test_the_process_ends_when_a_sweep_never_returns(engine, monkeypatch):
    swept, stopping, codes = threading.Event(), threading.Event(), []
    monkeypatch.setattr(scheduler, "STUCK_SECONDS", 0.01)
    monkeypatch.setattr(scheduler, "_sweep", lambda *_: stopping.wait())
    monkeypatch.setattr(scheduler.os, "_exit", lambda code: (codes.append(code), stopping.set()))
    sweeper = threading.Thread(target=scheduler._keep_sweeping, args=(engine, None, threading.Event(), swept, stopping))
    sweeper.start()
    assert swept.wait(30)
    scheduler._end_when_stuck(swept, stopping)
    sweeper.join()
    assert codes == [1]
