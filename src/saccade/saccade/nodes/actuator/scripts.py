"""The scripts of the command line: the service `do`, and a run that is started for one script."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from saccade_msgs.srv import Do

from saccade.nodes.actuator.results import Report, Results
from saccade.nodes.run_clock import RunClock
from saccade.ros.node import AgentNode
from saccade_core import acting, clx
from saccade_core.commands import Command, Origin, Result
from saccade_core.observations import Header


class Scripts:
    """`submit` opens the devices that it is given, and puts the command to the gate."""

    def __init__(
        self,
        node: AgentNode,
        core: acting.Actuation,
        clock: RunClock,
        results: Results,
        submit: Callable[[Command, list[str]], None],
        perform: Callable[[list[acting.Output]], None],
    ) -> None:
        self._node, self._core, self._clock, self._results = node, core, clock, results
        self._submit, self._perform = submit, perform
        node.serve("do", Do, self._serve, lambda why: Do.Response(error=why))

    def run(self, text: str, report: Report, *, live: bool = True) -> Command:
        script = clx.parse(text)
        command = Command(self._clock.now(), clx.render(script), Origin.CLI)
        command = self._results.follow(command, report)
        if live or not clx.devices(script):
            self._submit(command, sorted(clx.devices(script)))
        else:
            self._perform(
                [acting.Outcome(command, False, "disarmed"), acting.Finished(command, "")]
            )
        return command

    def publish(self, result: Result) -> None:
        header = Header(self._clock.stamp_ns(result.command.t))
        self._node.send("results", replace(result, header=header))

    def _serve(self, request: Any, response: Any) -> Any:
        response.run = self._node.settings.run_id
        try:
            with self._node.endpoints.turn:
                if request.cancel:
                    script = clx.render(clx.parse(request.clx))
                    self._perform(self._core.cancel(script, Origin.CLI, self._clock.now()))
                else:
                    response.t = self.run(request.clx, self.publish, live=request.arm).t
        except clx.ClxError as error:
            response.error = str(error)
        return response
