from benchmarks import rules


def test_the_benchmark_and_its_baseline_do_the_same_work(monkeypatch):
    monkeypatch.setattr(rules, "ROUNDS", 10)
    report = rules.run()
    assert [len(timing.samples_ms) for timing in report.timings] == [10] * 8
    same_firings = report.targets[-1]
    assert same_firings.met and not same_firings.claim.startswith("0 ")
