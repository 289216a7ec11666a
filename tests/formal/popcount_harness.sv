// Each lane of the popcount tree against a count of its matches, one bit at a time.
module popcount_harness #(parameter LANES = 1, WORD_BITS = 1, LATENCY = 1) (
    input aclk, aresetn,
    input [WORD_BITS-1:0] word,
    input [LANES+WORD_BITS-2:0] window,
    input checked
);
    localparam PAIRS = (WORD_BITS + 1) / 2, COUNT_BITS = $clog2(PAIRS + 1), SUM_BITS = COUNT_BITS + 2;

    wire [LANES-1:0][COUNT_BITS-1:0] carries;
    wire [COUNT_BITS-1:0] unequal;
    popcount dut (.*);

    // The inputs that the outputs belong to. `checked` is free, and only leaves out the pipeline's first filling.
    reg [LATENCY:1][2*WORD_BITS+LANES-1:0] inputs_ago = 0;
    always @(posedge aclk) inputs_ago <= {inputs_ago, checked, window, word};
    wire [WORD_BITS-1:0] x;
    wire [LANES+WORD_BITS-2:0] r;
    wire is_checked;
    assign {is_checked, r, x} = inputs_ago[LATENCY];

    logic all_agree;
    always_comb begin
        all_agree = 1;
        for (int lane = 0; lane < LANES; lane++) begin
            logic [2*PAIRS-1:0] w;
            logic [SUM_BITS-1:0] plain_count, constant;
            w = WORD_BITS'(r >> lane);
            plain_count = 0;
            for (int j = 0; j < WORD_BITS; j++) plain_count += x[j] == w[j];
            // It depends on the weights alone. An odd word's padding always matches.
            constant = -(WORD_BITS % 2);
            for (int pair = 0; pair < PAIRS; pair++) constant += w[2 * pair] ^ w[2 * pair + 1];
            all_agree &= plain_count == SUM_BITS'(2 * carries[lane] - unequal + constant);
        end
    end

    always @* equals_a_plain_count: assert (!is_checked || all_agree);
endmodule
