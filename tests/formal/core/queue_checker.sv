// Beats leave the result queue once each, in order and unchanged, and it never overflows.
module queue_checker import core_package::*; (input clk, resetn, follow_this_beat);
    localparam ADDRESS_BITS = $clog2(QUEUE_DEPTH), LONGEST = MAX_CLASSES + 1;

    wire beat_t beat = dut.core.results.beat;
    wire offered = dut.core.results.frames__tvalid, leaves = offered && dut.core.results.frames__tready;
    wire [32:0] at_port = {dut.core.results.frames__tlast, dut.core.results.frames__tdata};

    // The solver picks the beat to follow, so what holds of that beat holds of all.
    reg [ADDRESS_BITS-1:0] held = 0, ahead = 0;
    reg following = 0;
    reg [32:0] followed = 0;
    always @(posedge clk) begin
        held <= held + beat.valid - leaves;
        if (!following) begin
            following <= beat.valid && follow_this_beat;
            followed <= {beat.last, beat.data};
            ahead <= held - leaves;
        end else if (leaves) begin
            following <= ahead != 0;
            ahead <= ahead - 1;
        end
        if (!resetn) {held, following} <= 0;
    end

    wire is_late;
    deadline #(2) next_beat (.clk, .waiting(resetn && held != 0 && !offered), .excused(1'b0), .late(is_late));

    always @* begin
        never_overflows: assert (held < QUEUE_DEPTH - 1);
        offers_only_what_was_written: assert (!offered || held != 0);
        offers_what_it_holds: assert (!is_late);
        followed_beat_leaves_in_its_turn: assert (!(following && ahead == 0 && offered) || at_port == followed);
    end

    // The rest makes the above inductive. Bit i of `lasts` is the TLAST that was written i beats ago.
    reg [QUEUE_DEPTH-1:0] lasts = '1;
    always @(posedge clk) lasts <= !resetn ? '1 : beat.valid ? {lasts, beat.last} : lasts;
    wire [QUEUE_DEPTH-1:0] lasts_held = lasts & ~({QUEUE_DEPTH{1'b1}} << held);

    wire [ADDRESS_BITS-1:0] head = dut.core.results.head, tail = dut.core.results.tail, stored = tail - head;
    wire fetched = dut.core.results.fetched;
    wire [32:0] in_between = dut.core.results.queue.read_data;
    wire [ADDRESS_BITS-1:0] address_followed = head + ahead - offered - fetched;

    logic memory_has_the_lasts, frames_end;
    always_comb begin
        {memory_has_the_lasts, frames_end} = '1;
        for (int address = 0; address < QUEUE_DEPTH; address++) begin
            logic [ADDRESS_BITS-1:0] ago;
            ago = tail - ADDRESS_BITS'(address + 1);
            memory_has_the_lasts &= ago >= stored || dut.core.results.queue.bank0[address][32] == lasts[ago];
        end
        for (int ago = 0; ago + LONGEST <= QUEUE_DEPTH; ago++) frames_end &= lasts[ago +: LONGEST] != 0;
    end

    always @* begin
        beats_are_somewhere: assert (held == int'(stored) + fetched + offered);
        frames_are_short: assert (frames_end && lasts[0] != pipeline.in_frame);
        lasts_are_kept: assert (
            memory_has_the_lasts && (!fetched || in_between[32] == lasts[stored])
            && (!offered || at_port[32] == lasts[held - 1])
        );
        followed_beat_is_kept: assert (
            !following || ahead < held && followed == (
                ahead < offered ? at_port
                : ahead < offered + fetched ? in_between : dut.core.results.queue.bank0[address_followed]
            )
        );
    end
endmodule
