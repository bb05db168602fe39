"""python -m zeodiff.train model=ddpm encoder=egnn, or a sweep: -m seed=0,1,2, or sweep=guidance"""

from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.errors import CompactHydraException
from hydra.types import RunMode
from omegaconf import DictConfig

from zeodiff.configs import plain, run_command
from zeodiff.errors import one_line_errors
from zeodiff.experiments.sweep import Job, run_sweep


def train(cfg: DictConfig) -> Path:
    """Train and score a model, and return its run's folder."""
    from zeodiff.experiments.runs import run  # after Hydra, so that --help and typos answer quickly

    return run(plain(cfg))


def main() -> None:
    queued: list[Job] = []

    def job(cfg: DictConfig) -> None:
        launch = HydraConfig.get()
        label = " ".join(launch.overrides.task)
        if launch.mode == RunMode.MULTIRUN:
            cfg.reuse = cfg.reuse is not False
            # Hydra's own launcher takes one job at a time and knows nothing of GPUs.
            if launch.runtime.choices["hydra/launcher"] == "basic":
                queued.append(Job(label, plain(cfg)))
                return
        try:
            with one_line_errors():
                train(cfg)
        except SystemExit as stop:
            if launch.mode != RunMode.MULTIRUN or not isinstance(stop.code, str):
                raise
            # A launcher carries on past an exception, but not past an exit.
            raise CompactHydraException(f"{stop.code} (in the job {label})") from None

    run_command("train", job)
    if queued:
        with one_line_errors():
            run_sweep(queued, queued[0].config["workers"]).check()


if __name__ == "__main__":
    main()
