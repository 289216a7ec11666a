// Who may be at work when. Nothing here is promised to a user: the inductions lean on it, and it is proved too.
module control_invariants import core_package::*; ();
    wire [3:0] state = dut.core.control.fsm_state, sequencer = dut.core.sequencer.fsm_state;
    wire [3:0] strings = dut.core.strings.fsm_state, weigher = dut.core.weigher.fsm_state;
    wire in_use_t in_use = dut.core.control.in_use;
    wire fetch_t fetch = dut.core.sequencer.fetch;
    wire tag_t sample = dut.core.sequencer.sample__payload;

    // A register access is in one place at a time.
    wire [2:0] at_state_port = {
        dut.core.registers.state__start, dut.core.state_port.busy, dut.core.state_port.state__done
    };
    wire [2:0] at_registers = {
        dut.core.axi_lite.access__start, dut.core.registers.acts, dut.core.registers.access__done
    };
    always @* begin
        one_access_at_a_time: assert (
            $countones({at_state_port, at_registers}) <= (dut.core.axi_lite.fsm_state == AXI_LITE_WAIT)
        );
        only_state_goes_to_its_port: assert (at_state_port == 0 || dut.core.axi_lite.access__address >= COUNT_ADDRESS);
    end

    // One job at a time, and none beside samples.
    wire [1:0] makes_strings = {dut.core.control.make_perceptrons, strings != STRINGS_IDLE};
    wire [1:0] weighs = {dut.core.control.weigh, weigher != WEIGHER_IDLE};
    wire makes_weights = dut.core.weigher.weights.fsm_state != 0 || dut.core.weigher.weights.done;
    wire drained = dut.core.sequencer.drain_over && sequencer inside {SEQUENCER_WAIT, SEQUENCER_WEIGHTS};
    always @* begin
        one_job_at_a_time: assert ($countones({makes_strings, weighs, dut.core.control.job_done}) <= 1);
        jobs_are_awaited: assert (
            (makes_strings != 0 || dut.core.strings.done) == (state == CONTROL_PERCEPTRONS)
            && (weighs != 0 || dut.core.control.job_done && !dut.core.strings.done
                && !margin.job_done) == (state == CONTROL_WEIGH)
        );
        weights_are_awaited: assert (!makes_weights || weigher == WEIGHER_WEIGHTS);
        jobs_wait_for_samples: assert (state inside {CONTROL_RUN, CONTROL_PROBING} || drained);
        weighing_waits_for_the_drain: assert (sequencer != SEQUENCER_WEIGHTS || drained);
        classes_fit: assert (dut.core.registers.classes inside {[2:MAX_CLASSES]} && in_use.last_class < MAX_CLASSES);
        access_is_alone: assert (!dut.core.state_port.busy || state == CONTROL_RUN && dut.core.sequencer.idle);
        access_has_the_tally: assert (
            dut.core.state_port.request == 0 || dut.core.tally.request == dut.core.state_port.request
        );
    end

    // A walk has as many groups and words as the sizes in use need.
    wire [7:0] group = dut.core.strings.last_group, last_group = in_use.last_perceptron / LANES;
    wire [7:0] word = dut.core.strings.last_word, last_word = in_use.last_feature / WORD_BITS;
    wire walking = sequencer inside {SEQUENCER_WALK, SEQUENCER_RELEASE};
    wire counting = state inside {CONTROL_TAKE_SEED, CONTROL_PERCEPTRONS} && !dut.core.strings.done;
    always @* begin
        groups_are_counted: assert (
            strings != STRINGS_WINDOWS || group <= last_group
            && dut.core.strings.perceptrons_done == (group + 1) * LANES
        );
        words_are_counted: assert (
            strings == STRINGS_IDLE || word <= last_word && dut.core.strings.features_done == word * WORD_BITS
        );
        groups_are_right: assert (counting && strings != STRINGS_NEXT_WORD || group == last_group);
        words_are_right: assert (counting || word == last_word);
        walk_is_in_bounds: assert (
            sequencer == SEQUENCER_WALK
                ? fetch.group <= last_group && fetch.word <= last_word && fetch.plane <= in_use.last_plane
                  && dut.core.sequencer.at_group_start == (fetch.plane == in_use.last_plane && fetch.word == 0)
                : dut.core.sequencer.at_group_start
        );
        walk_keeps_its_sample: assert (
            !walking || dut.core.sequencer.sample__valid && sample.operation == dut.core.sequencer.operation
        );
    end
endmodule
