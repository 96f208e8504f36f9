<!-- Written by `python -m tools.reference docs`. -->
<policy version="0.2.0">
  <enclaves>
    <enclave path="/saccade">
      <profiles>
        <profile ns="/saccade" node="capture">
          <topics publish="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>crops</topic>
            <topic>views</topic>
            <topic>audio</topic>
            <topic>frames</topic>
            <topic>previews</topic>
            <topic>snippets</topic>
            <topic>footage</topic>
            <topic>presses</topic>
            <topic>states</topic>
            <topic>reports</topic>
            <topic>rates</topic>
            <topic>scenes</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>view/*/compressed</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>findings</topic>
            <topic>demands</topic>
            <topic>wakes</topic>
            <topic>looks</topic>
            <topic>sense_plan</topic>
            <topic>described</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
            <topic>gauges</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="perception">
          <topics publish="ALLOW">
            <topic>observations</topic>
            <topic>awaited</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>crops</topic>
            <topic>states</topic>
            <topic>findings</topic>
            <topic>demands</topic>
            <topic>attention</topic>
            <topic>model_requests</topic>
            <topic>percepts</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="rule_executor">
          <topics publish="ALLOW">
            <topic>rule_table</topic>
            <topic>commands</topic>
            <topic>demands</topic>
            <topic>wakes</topic>
            <topic>carryover</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>observations</topic>
            <topic>scans</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="actuator">
          <topics publish="ALLOW">
            <topic>demands</topic>
            <topic>wakes</topic>
            <topic>outcomes</topic>
            <topic>results</topic>
            <topic>scans</topic>
            <topic>looks</topic>
            <topic>safety</topic>
            <topic>steering</topic>
            <topic>speaking</topic>
            <topic>utterances</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>joy</topic>
            <topic>speech</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>awaited</topic>
            <topic>commands</topic>
            <topic>demands</topic>
            <topic>interruptions</topic>
            <topic>utterances</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
            <service>stop</service>
            <service>arm</service>
            <service>do</service>
            <service>_run_*/stop</service>
            <service>_run_*/arm</service>
            <service>_run_*/do</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recognition">
          <topics publish="ALLOW">
            <topic>findings</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>views</topic>
            <topic>audio</topic>
            <topic>demands</topic>
            <topic>speaking</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="senses">
          <topics publish="ALLOW">
            <topic>sense_plan</topic>
            <topic>described</topic>
            <topic>signals</topic>
            <topic>interruptions</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>audio</topic>
            <topic>steering</topic>
            <topic>reports</topic>
            <topic>rates</topic>
            <topic>scenes</topic>
            <topic>speaking</topic>
            <topic>model_replies</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
            <service>query</service>
            <service>_run_*/query</service>
          </services>
        </profile>
        <profile ns="/saccade" node="glance">
          <topics publish="ALLOW">
            <topic>attention</topic>
            <topic>today</topic>
            <topic>model_requests</topic>
            <topic>model_replies</topic>
            <topic>shown</topic>
            <topic>percepts</topic>
            <topic>carryover</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>frames</topic>
            <topic>previews</topic>
            <topic>rule_table</topic>
            <topic>signals</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="focus">
          <topics publish="ALLOW">
            <topic>commands</topic>
            <topic>wakes</topic>
            <topic>model_requests</topic>
            <topic>model_replies</topic>
            <topic>shown</topic>
            <topic>recalls</topic>
            <topic>decisions</topic>
            <topic>utterances</topic>
            <topic>carryover</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>frames</topic>
            <topic>results</topic>
            <topic>signals</topic>
            <topic>attention</topic>
            <topic>today</topic>
            <topic>percepts</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="reflect">
          <topics publish="ALLOW">
            <topic>model_requests</topic>
            <topic>model_replies</topic>
            <topic>shown</topic>
            <topic>recalls</topic>
            <topic>lessons</topic>
            <topic>reviews</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>frames</topic>
            <topic>observations</topic>
            <topic>rule_table</topic>
            <topic>outcomes</topic>
            <topic>signals</topic>
            <topic>attention</topic>
            <topic>today</topic>
            <topic>percepts</topic>
            <topic>utterances</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="web">
          <topics publish="ALLOW">
            <topic>page</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>frames</topic>
            <topic>rule_table</topic>
            <topic>outcomes</topic>
            <topic>safety</topic>
            <topic>sense_plan</topic>
            <topic>signals</topic>
            <topic>attention</topic>
            <topic>today</topic>
            <topic>model_replies</topic>
            <topic>percepts</topic>
            <topic>decisions</topic>
            <topic>utterances</topic>
            <topic>reviews</topic>
            <topic>warnings</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
            <topic>observations</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
          <services request="ALLOW">
            <service>stop</service>
            <service>_run_*/stop</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder">
          <topics publish="ALLOW">
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>status</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>run</topic>
            <topic>ticks</topic>
            <topic>frames</topic>
            <topic>snippets</topic>
            <topic>footage</topic>
            <topic>presses</topic>
            <topic>observations</topic>
            <topic>rule_table</topic>
            <topic>commands</topic>
            <topic>demands</topic>
            <topic>outcomes</topic>
            <topic>results</topic>
            <topic>scans</topic>
            <topic>looks</topic>
            <topic>safety</topic>
            <topic>steering</topic>
            <topic>sense_plan</topic>
            <topic>signals</topic>
            <topic>speaking</topic>
            <topic>interruptions</topic>
            <topic>attention</topic>
            <topic>today</topic>
            <topic>model_requests</topic>
            <topic>model_replies</topic>
            <topic>shown</topic>
            <topic>recalls</topic>
            <topic>percepts</topic>
            <topic>decisions</topic>
            <topic>utterances</topic>
            <topic>lessons</topic>
            <topic>reviews</topic>
            <topic>carryover</topic>
            <topic>page</topic>
            <topic>warnings</topic>
            <topic>journal</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="guardian">
          <topics publish="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>joy</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="_saccade">
          <topics publish="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
            <topic>run</topic>
            <topic>attention</topic>
            <topic>rule_table</topic>
            <topic>results</topic>
            <topic>signals</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
          <services request="ALLOW">
            <service>stop</service>
            <service>arm</service>
            <service>do</service>
            <service>query</service>
            <service>_run_*/stop</service>
            <service>_run_*/arm</service>
            <service>_run_*/do</service>
            <service>_run_*/query</service>
            <service>*/get_parameters</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_actuator">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_focus">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_glance">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_perception">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_recognition">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_recorder">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_reflect">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_rule_executor">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_senses">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recorder_web">
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
      </profiles>
    </enclave>
  </enclaves>
</policy>
