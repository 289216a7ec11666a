// A host that takes the core past its boot, and through everything that the covers ask for.
module host import core_package::*; (
    input clk,
    output aresetn, s_axis_tlast, s_axis_tvalid,
    output reg m_axis_tready = 0,
    output [31:0] s_axis_tdata, s_axi_wdata,
    output [11:0] s_axi_awaddr, s_axi_araddr,
    output [3:0] s_axi_wstrb,
    output s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
    input s_axis_tready, s_axi_awready, s_axi_arready, s_axi_bvalid, s_axi_rvalid,
    output over
);
    typedef enum logic [2:0] {RESET, PAUSE, WRITE, READ, BEAT, LAST_BEAT, FRAME, TAKE_RESULTS} action_t;
    typedef struct packed { action_t action; logic [11:0] address; logic [7:0] value; } step_t;

    localparam STEPS = 39;
    localparam step_t TOUR [STEPS] = '{
        '{RESET, 0, 0},
        '{PAUSE, 0, 0},
        '{READ, ID_ADDRESS, 0},
        '{WRITE, ID_ADDRESS, 0},
        // A bad frame, with the mailbox opened in the middle of it.
        '{BEAT, 0, 0},
        '{WRITE, MAILBOX_ADDRESS, 1},
        '{LAST_BEAT, 0, 0},
        '{WRITE, MAILBOX_ADDRESS, 0},
        '{PAUSE, 0, 2},
        '{READ, WEIGHT_ADDRESS, 0},
        '{READ, TALLY_ADDRESS, 0},
        // Four results fill the queue, two samples the buffer, and the mailbox must stay shut meanwhile.
        '{FRAME, 0, VOTES},
        '{PAUSE, 0, 50},
        '{FRAME, 0, LEARN},
        '{FRAME, 0, VOTES}, '{FRAME, 0, VOTES}, '{FRAME, 0, VOTES}, '{FRAME, 0, VOTES}, '{FRAME, 0, VOTES},
        '{PAUSE, 0, 30},
        '{WRITE, MAILBOX_ADDRESS, 1},
        '{TAKE_RESULTS, 0, 0},
        '{PAUSE, 0, 60},
        '{WRITE, MAILBOX_ADDRESS, 1},
        '{WRITE, SEND_ADDRESS, VOTES},
        // Planes of one beat need only the first and the last of these. A write of ID changes nothing.
        '{WRITE, SEND_ADDRESS, 1},
        '{WRITE, BODY_BEATS == 4 ? SEND_ADDRESS : ID_ADDRESS, 2},
        '{WRITE, BODY_BEATS == 4 ? SEND_ADDRESS : ID_ADDRESS, 3},
        '{WRITE, SEND_LAST_ADDRESS, 4},
        '{PAUSE, 0, 30},
        '{READ, RECEIVE_ADDRESS, 0},
        '{READ, RECEIVE_ADDRESS, 0},  // refused unless the votes have a second beat
        '{PAUSE, 0, 20},
        '{WRITE, MAILBOX_ADDRESS, 0},
        // A weight from the host spares the core most of its weighing.
        '{WRITE, WEIGHT_ADDRESS, 1},
        '{FRAME, 0, PREDICT}, '{FRAME, 0, PREDICT}, '{FRAME, 0, PREDICT},
        '{PAUSE, 0, 60}
    };

    reg [5:0] place = 0;
    reg [7:0] progress = 0;
    assign over = place == STEPS;
    wire step_t step = over ? step_t'{PAUSE, 0, '1} : TOUR[place];

    // An access is offered, taken, and its response stalled for a cycle.
    assign {s_axi_awvalid, s_axi_wvalid} = {2{step.action == WRITE && progress == 0}};
    assign s_axi_arvalid = step.action == READ && progress == 0;
    assign {s_axi_bready, s_axi_rready} = {2{progress == 2}};
    assign {s_axi_awaddr, s_axi_araddr, s_axi_wdata, s_axi_wstrb} = {step.address, step.address, 32'(step.value), 4'hF};
    assign s_axis_tvalid = step.action inside {BEAT, LAST_BEAT, FRAME};
    assign s_axis_tlast = step.action == LAST_BEAT || progress == BODY_BEATS;
    assign s_axis_tdata = step.value;
    assign aresetn = step.action != RESET;

    logic moves, ends;
    always_comb case (step.action)
        PAUSE: {moves, ends} = {1'b1, progress == step.value};
        WRITE, READ: {moves, ends} = {s_axi_awready || s_axi_arready || s_axi_bvalid || s_axi_rvalid, progress == 2};
        BEAT: {moves, ends} = {s_axis_tready, 1'b1};
        LAST_BEAT, FRAME: {moves, ends} = {s_axis_tready, s_axis_tlast};
        default: {moves, ends} = '1;
    endcase

    always @(posedge clk) begin
        if (moves && !over) {place, progress} <= ends ? {place + 6'd1, 8'd0} : {place, progress + 8'd1};
        if (step.action == TAKE_RESULTS) m_axis_tready <= 1;
    end
endmodule
