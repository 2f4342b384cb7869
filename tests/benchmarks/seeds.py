"""Shows that scores on the virtual GPU depend on neither the run nor the seed.

    python -m tests.benchmarks.seeds [EXERCISE...] [--seeds N]

Each correct solution is graded twice with one seed, and the two results must be the same to the
byte. It is then run at the speed size on each seed's inputs, and must always earn the same points
for its budgets and its tier. Exits 1 otherwise.
"""

import argparse
import sys

import warpgrade
from warpgrade.calibration.solutions import correct_solutions
from warpgrade.exercise.catalogue import bundled_exercises, find_exercise
from warpgrade.judge.baseline import Baseline, TimedReference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.harness.suite import collect_tests
from warpgrade.judge.offered import wanted_by
from warpgrade.judge.outcomes import Evaluation, TestOutcome, Timed
from warpgrade.judge.scoring import score
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.judge.session.program import Program
from warpgrade.result import evidence_of
from warpgrade.sandbox import choose
from warpgrade.submission import read_submission


def ledgers(exercise, path, seeds):
    """The solution is loaded once: only its inputs depend on the seed."""

    def run(suite):
        case = suite.timed[0].case.at(suite.timed[0].sizes.virtual)
        for seed in range(seeds):
            program.configure(checks=False, counters=True, at_speed_size=True)
            made = Tester(suite, seed, lambda _: None).attempt(case, 0, program.call)
            assert made.passed, f"{path} is wrong with seed {seed}"
            yield made.ledgers[0]

    with Session(choose("local"), Setup.of(exercise, "virtual", None)) as session:
        program = Program(session, exercise.spec)
        program.load(read_submission(path, wanted_by(exercise)))
        with collect_tests(exercise) as suite:
            return list(run(suite))


def is_steady(exercise, path, seeds):
    first, second = (
        warpgrade.grade(exercise.folder, path, device="virtual", sandbox="local", seed=1)
        for _ in range(2)
    )
    assert first.correct, first.to_json()
    baseline = Baseline((), (TimedReference(0, evidence_of(first).reference_ledger),))
    runs = ledgers(exercise, path, seeds)
    with collect_tests(exercise) as suite:
        outcome, submission = (
            TestOutcome(suite.timed[0].case),
            read_submission(path, wanted_by(exercise)),
        )
        results = [
            score(first, suite, submission, baseline, Evaluation((), (Timed(0, outcome, ledger),)))
            for ledger in runs
        ]
    ratios = [result.speed.ratio for result in (first, *results)]
    repeats, holds = (
        first.to_json() == second.to_json(),
        {r.parts for r in results} == {first.parts},
    )
    print(
        f"{exercise.id + '/' + path.stem:36} {first.score:5g} {min(ratios):8.3f} {max(ratios):8.3f}"
        f"  {'same' if repeats else 'DIFFERENT':9} {'same' if holds else 'DIFFERENT'}",
        flush=True,
    )
    return repeats and holds


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exercises", nargs="*", metavar="EXERCISE", help="ids or folders")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args(arguments)
    print(f"{'modelled ratio':36} {'score':>5} {'least':>8} {'most':>8}  {'two runs':9} points")
    exercises = [find_exercise(name) for name in options.exercises] or bundled_exercises()
    steady = [
        is_steady(exercise, solution.path, options.seeds)
        for exercise, solution in correct_solutions(exercises)
        if exercise.spec.speed
    ]
    return 0 if all(steady) else 1


if __name__ == "__main__":
    sys.exit(main())
