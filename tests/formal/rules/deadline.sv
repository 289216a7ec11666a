// `late` rises once `waiting` has been high for more than CYCLES cycles on end, not counting those that are `excused`.
module deadline #(parameter CYCLES = 1) (input clk, waiting, excused, output late);
    reg [$clog2(CYCLES + 2)-1:0] waited = 0;
    always @(posedge clk) waited <= waiting ? waited + !excused : 0;
    assign late = waited > CYCLES;
endmodule
