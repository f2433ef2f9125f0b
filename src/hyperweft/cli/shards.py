"""The options that put INPUT in shards: on a Dask cluster, or on disk."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from tempfile import TemporaryDirectory
from typing import Any

import click

from hyperweft.basics.memory import parse_size
from hyperweft.basics.signals import Scratch
from hyperweft.cli.job import Command, with_options

OpenPool = Callable[[], Any]


def shard_options(command: Command) -> Command:
    """With any of `pool_options`, the command's `load` reads its input in pieces."""

    @wraps(command)
    def run(load: Callable[..., Any], open_pool: OpenPool | None, **arguments: Any) -> None:
        if open_pool is None:
            return command(load=load, **arguments)
        from hyperweft.sharding.dataset import load_sharded

        def read(*source: Any, **options: Any) -> Any:
            return load_sharded(open_pool(), *source, **options)

        return command(load=partial(load, read=read), **arguments)

    return pool_options(run)


def pool_options(command: Command) -> Command:
    """The command gets `open_pool`, or `None`. The pool closes when the command ends."""

    @wraps(command)
    def run(
        scheduler: str | None, workers: int | None, memory_limit: str | None, **arguments: Any
    ) -> None:
        if scheduler is workers is memory_limit is None:
            return command(open_pool=None, **arguments)
        if scheduler is not None and (workers or memory_limit):
            raise click.UsageError("with --scheduler, the cluster sets the workers and the memory")
        limit = None if memory_limit is None else parse_size(memory_limit)
        with ExitStack() as stack:
            pool = _pool(scheduler, workers, limit)
            return command(open_pool=partial(stack.enter_context, pool), **arguments)

    return with_options(
        run,
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
        click.option(
            "--workers",
            type=click.IntRange(1, 1024),
            metavar="N",
            help="Run on a Dask cluster of N processes on this machine.",
        ),
        click.option(
            "--memory-limit",
            metavar="SIZE",
            help="Stream INPUT from disk within SIZE, such as 4GB; with --workers, each one's.",
        ),
    )


@contextmanager
def _pool(scheduler: str | None, workers: int | None, limit: int | None) -> Iterator[Any]:
    from hyperweft.sharding.source import pool_for

    if scheduler is workers is None:
        yield pool_for(limit)
        return
    from hyperweft.backends.dask_pool import connect, local_cluster

    with ExitStack() as stack:
        cluster: Any = scheduler
        if workers:
            scratch = Scratch(stack.enter_context(TemporaryDirectory(prefix="hyperweft-")))
            cluster = stack.enter_context(local_cluster(workers, limit, scratch.path))
        stack.enter_context(connect(cluster))
        yield pool_for(None)
