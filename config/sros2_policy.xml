<!-- Written by `python -m tools.reference docs`. -->
<policy version="0.2.0">
  <enclaves>
    <enclave path="/saccade">
      <profiles>
        <profile ns="/saccade" node="capture">
          <topics publish="ALLOW">
            <topic>crops</topic>
            <topic>readings</topic>
            <topic>views</topic>
            <topic>audio</topic>
            <topic>scenes</topic>
            <topic>reports</topic>
            <topic>frames</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_recording_clock</topic>
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_previews</topic>
            <topic>_snippets</topic>
            <topic>_footage</topic>
            <topic>_poses</topic>
            <topic>_presses</topic>
            <topic>_circumstances</topic>
            <topic>_frame_rate</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
            <topic>view/*/compressed</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>_run</topic>
            <topic>_wakes</topic>
            <topic>_status</topic>
            <topic>_demands</topic>
            <topic>_looks</topic>
            <topic>_views_done</topic>
            <topic>_inquiries</topic>
            <topic>_sense_plan</topic>
            <topic>_scenes_done</topic>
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
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_awaited</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>crops</topic>
            <topic>readings</topic>
            <topic>recognitions</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_demands</topic>
            <topic>_glanced</topic>
            <topic>_watch_states</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="rule_executor">
          <topics publish="ALLOW">
            <topic>commands</topic>
            <topic>_wakes</topic>
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_carryover</topic>
            <topic>_demands</topic>
            <topic>_rule_table</topic>
            <topic>_holding</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
            <topic>gauge/*</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>observations</topic>
            <topic>_run</topic>
            <topic>_scans</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="actuator">
          <topics publish="ALLOW">
            <topic>results</topic>
            <topic>alerts</topic>
            <topic>_wakes</topic>
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_demands</topic>
            <topic>_looks</topic>
            <topic>_scans</topic>
            <topic>_outcomes</topic>
            <topic>_goal_results</topic>
            <topic>_rule_utterances</topic>
            <topic>_inquiries</topic>
            <topic>_live_names</topic>
            <topic>_safety</topic>
            <topic>_steering</topic>
            <topic>_speaking</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
            <topic>joy</topic>
            <topic>speech</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>utterances</topic>
            <topic>commands</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_recording_clock</topic>
            <topic>_demands</topic>
            <topic>_awaited</topic>
            <topic>_rule_table</topic>
            <topic>_holding</topic>
            <topic>_circumstances</topic>
            <topic>_interruptions</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
            <topic>_health</topic>
            <topic>_attention</topic>
            <topic>_watch_states</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
            <service>stop</service>
            <service>resume</service>
            <service>arm</service>
            <service>do</service>
            <service>_run_*/stop</service>
            <service>_run_*/resume</service>
            <service>_run_*/arm</service>
            <service>_run_*/do</service>
          </services>
        </profile>
        <profile ns="/saccade" node="recognition">
          <topics publish="ALLOW">
            <topic>recognitions</topic>
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_views_done</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
            <topic>detections</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>views</topic>
            <topic>audio</topic>
            <topic>_run</topic>
            <topic>_demands</topic>
            <topic>_speaking</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="senses">
          <topics publish="ALLOW">
            <topic>signals</topic>
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_sense_plan</topic>
            <topic>_scenes_done</topic>
            <topic>_interruptions</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>audio</topic>
            <topic>scenes</topic>
            <topic>reports</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_steering</topic>
            <topic>_frame_rate</topic>
            <topic>_speaking</topic>
            <topic>_model_replies</topic>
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
            <topic>percepts</topic>
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_carryover</topic>
            <topic>_attention</topic>
            <topic>_today</topic>
            <topic>_glanced</topic>
            <topic>_watch_states</topic>
            <topic>_model_requests</topic>
            <topic>_model_replies</topic>
            <topic>_shown</topic>
            <topic>_unchanged</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
            <topic>detections</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>frames</topic>
            <topic>signals</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_previews</topic>
            <topic>_rule_table</topic>
            <topic>_bills</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="focus">
          <topics publish="ALLOW">
            <topic>decisions</topic>
            <topic>utterances</topic>
            <topic>commands</topic>
            <topic>_wakes</topic>
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_carryover</topic>
            <topic>_model_requests</topic>
            <topic>_model_replies</topic>
            <topic>_bills</topic>
            <topic>_shown</topic>
            <topic>_recalls</topic>
            <topic>_unjudged</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>frames</topic>
            <topic>signals</topic>
            <topic>percepts</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_goal_results</topic>
            <topic>_attention</topic>
            <topic>_today</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="reflect">
          <topics publish="ALLOW">
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_model_requests</topic>
            <topic>_model_replies</topic>
            <topic>_bills</topic>
            <topic>_shown</topic>
            <topic>_recalls</topic>
            <topic>_lessons</topic>
            <topic>_reviews</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>frames</topic>
            <topic>observations</topic>
            <topic>signals</topic>
            <topic>percepts</topic>
            <topic>utterances</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_rule_table</topic>
            <topic>_outcomes</topic>
            <topic>_rule_utterances</topic>
            <topic>_attention</topic>
            <topic>_today</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="web">
          <topics publish="ALLOW">
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_page</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>frames</topic>
            <topic>signals</topic>
            <topic>percepts</topic>
            <topic>utterances</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_rule_table</topic>
            <topic>_outcomes</topic>
            <topic>_rule_utterances</topic>
            <topic>_safety</topic>
            <topic>_sense_plan</topic>
            <topic>_attention</topic>
            <topic>_today</topic>
            <topic>_model_replies</topic>
            <topic>_reviews</topic>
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
            <topic>_status</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
            <topic>markers</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>frames</topic>
            <topic>observations</topic>
            <topic>signals</topic>
            <topic>percepts</topic>
            <topic>decisions</topic>
            <topic>utterances</topic>
            <topic>commands</topic>
            <topic>results</topic>
            <topic>alerts</topic>
            <topic>_run</topic>
            <topic>_ticks</topic>
            <topic>_recording_clock</topic>
            <topic>_warnings</topic>
            <topic>_journal</topic>
            <topic>_carryover</topic>
            <topic>_page</topic>
            <topic>_demands</topic>
            <topic>_looks</topic>
            <topic>_snippets</topic>
            <topic>_footage</topic>
            <topic>_poses</topic>
            <topic>_presses</topic>
            <topic>_rule_table</topic>
            <topic>_scans</topic>
            <topic>_outcomes</topic>
            <topic>_goal_results</topic>
            <topic>_rule_utterances</topic>
            <topic>_live_names</topic>
            <topic>_safety</topic>
            <topic>_steering</topic>
            <topic>_sense_plan</topic>
            <topic>_speaking</topic>
            <topic>_interruptions</topic>
            <topic>_attention</topic>
            <topic>_today</topic>
            <topic>_model_requests</topic>
            <topic>_model_replies</topic>
            <topic>_shown</topic>
            <topic>_recalls</topic>
            <topic>_unchanged</topic>
            <topic>_unjudged</topic>
            <topic>_lessons</topic>
            <topic>_reviews</topic>
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
            <topic>/tf</topic>
            <topic>/tf_static</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
        <profile ns="/saccade" node="guardian">
          <topics publish="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
            <topic>joy</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
            <service>stop</service>
            <service>_run_*/stop</service>
          </services>
        </profile>
        <profile ns="/saccade" node="_twist">
          <topics publish="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>_health</topic>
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
            <topic>/rosout</topic>
            <topic>_health</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/clock</topic>
            <topic>_run</topic>
            <topic>_attention</topic>
            <topic>_rule_table</topic>
            <topic>results</topic>
            <topic>signals</topic>
            <topic>view/*/compressed</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
          <services request="ALLOW">
            <service>stop</service>
            <service>resume</service>
            <service>arm</service>
            <service>do</service>
            <service>query</service>
            <service>_run_*/stop</service>
            <service>_run_*/resume</service>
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
