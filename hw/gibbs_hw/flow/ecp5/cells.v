// Models of the ECP5's RAM block and multiplier, of which Yosys has none. They have one clock and no delays.
// What they do not cover, or what the chip is not known to do, ends the simulation with a line of FAIL.

`define ECP5_REFUSE(CONDITION, WHAT) \
  if ((CONDITION) !== 1'b0) begin $display("FAIL: there is no model of %0s, in %m", WHAT); $finish; end

// Each bit of a bus is a port of its own.
`define ECP5_ADA \
  ADA13, ADA12, ADA11, ADA10, ADA9, ADA8, ADA7, ADA6, ADA5, ADA4, ADA3, ADA2, ADA1, ADA0
`define ECP5_ADB \
  ADB13, ADB12, ADB11, ADB10, ADB9, ADB8, ADB7, ADB6, ADB5, ADB4, ADB3, ADB2, ADB1, ADB0
`define ECP5_DIA \
  DIA17, DIA16, DIA15, DIA14, DIA13, DIA12, DIA11, DIA10, DIA9, DIA8, DIA7, DIA6, DIA5, DIA4, DIA3, DIA2, DIA1, DIA0
`define ECP5_DIB \
  DIB17, DIB16, DIB15, DIB14, DIB13, DIB12, DIB11, DIB10, DIB9, DIB8, DIB7, DIB6, DIB5, DIB4, DIB3, DIB2, DIB1, DIB0
`define ECP5_DOA \
  DOA17, DOA16, DOA15, DOA14, DOA13, DOA12, DOA11, DOA10, DOA9, DOA8, DOA7, DOA6, DOA5, DOA4, DOA3, DOA2, DOA1, DOA0
`define ECP5_DOB \
  DOB17, DOB16, DOB15, DOB14, DOB13, DOB12, DOB11, DOB10, DOB9, DOB8, DOB7, DOB6, DOB5, DOB4, DOB3, DOB2, DOB1, DOB0
`define ECP5_A \
  A17, A16, A15, A14, A13, A12, A11, A10, A9, A8, A7, A6, A5, A4, A3, A2, A1, A0
`define ECP5_B \
  B17, B16, B15, B14, B13, B12, B11, B10, B9, B8, B7, B6, B5, B4, B3, B2, B1, B0
`define ECP5_C \
  C17, C16, C15, C14, C13, C12, C11, C10, C9, C8, C7, C6, C5, C4, C3, C2, C1, C0
`define ECP5_P \
  P35, P34, P33, P32, P31, P30, P29, P28, P27, P26, P25, P24, P23, P22, P21, P20, P19, P18, P17, P16, P15, P14, P13, \
  P12, P11, P10, P9, P8, P7, P6, P5, P4, P3, P2, P1, P0
`define ECP5_INIT_PARAMETERS \
  INITVAL_00 = 0, INITVAL_01 = 0, INITVAL_02 = 0, INITVAL_03 = 0, INITVAL_04 = 0, INITVAL_05 = 0, INITVAL_06 = 0, \
  INITVAL_07 = 0, INITVAL_08 = 0, INITVAL_09 = 0, INITVAL_0A = 0, INITVAL_0B = 0, INITVAL_0C = 0, INITVAL_0D = 0, \
  INITVAL_0E = 0, INITVAL_0F = 0, INITVAL_10 = 0, INITVAL_11 = 0, INITVAL_12 = 0, INITVAL_13 = 0, INITVAL_14 = 0, \
  INITVAL_15 = 0, INITVAL_16 = 0, INITVAL_17 = 0, INITVAL_18 = 0, INITVAL_19 = 0, INITVAL_1A = 0, INITVAL_1B = 0, \
  INITVAL_1C = 0, INITVAL_1D = 0, INITVAL_1E = 0, INITVAL_1F = 0, INITVAL_20 = 0, INITVAL_21 = 0, INITVAL_22 = 0, \
  INITVAL_23 = 0, INITVAL_24 = 0, INITVAL_25 = 0, INITVAL_26 = 0, INITVAL_27 = 0, INITVAL_28 = 0, INITVAL_29 = 0, \
  INITVAL_2A = 0, INITVAL_2B = 0, INITVAL_2C = 0, INITVAL_2D = 0, INITVAL_2E = 0, INITVAL_2F = 0, INITVAL_30 = 0, \
  INITVAL_31 = 0, INITVAL_32 = 0, INITVAL_33 = 0, INITVAL_34 = 0, INITVAL_35 = 0, INITVAL_36 = 0, INITVAL_37 = 0, \
  INITVAL_38 = 0, INITVAL_39 = 0, INITVAL_3A = 0, INITVAL_3B = 0, INITVAL_3C = 0, INITVAL_3D = 0, INITVAL_3E = 0, \
  INITVAL_3F = 0
`define ECP5_INIT \
  INITVAL_3F, INITVAL_3E, INITVAL_3D, INITVAL_3C, INITVAL_3B, INITVAL_3A, INITVAL_39, INITVAL_38, INITVAL_37, \
  INITVAL_36, INITVAL_35, INITVAL_34, INITVAL_33, INITVAL_32, INITVAL_31, INITVAL_30, INITVAL_2F, INITVAL_2E, \
  INITVAL_2D, INITVAL_2C, INITVAL_2B, INITVAL_2A, INITVAL_29, INITVAL_28, INITVAL_27, INITVAL_26, INITVAL_25, \
  INITVAL_24, INITVAL_23, INITVAL_22, INITVAL_21, INITVAL_20, INITVAL_1F, INITVAL_1E, INITVAL_1D, INITVAL_1C, \
  INITVAL_1B, INITVAL_1A, INITVAL_19, INITVAL_18, INITVAL_17, INITVAL_16, INITVAL_15, INITVAL_14, INITVAL_13, \
  INITVAL_12, INITVAL_11, INITVAL_10, INITVAL_0F, INITVAL_0E, INITVAL_0D, INITVAL_0C, INITVAL_0B, INITVAL_0A, \
  INITVAL_09, INITVAL_08, INITVAL_07, INITVAL_06, INITVAL_05, INITVAL_04, INITVAL_03, INITVAL_02, INITVAL_01, \
  INITVAL_00

// One port of a RAM block, which holds 512 rows of four bytes of 9 bits.
// An address counts bits, less ninth bits. From two bytes up, its low bits enable the bytes of a write.
module ecp5_ram_port #(parameter WIDTH = 18, parameter [127:0] WRITEMODE = "NORMAL") (
  input enable, write, input [13:0] address, input [35:0] data,
  input [35:0] row, disturbed,  // the row at the address, and its bits that the other port is writing
  output [35:0] written, placed,  // the bits of the row that this port is writing, and their values
  output reads, output [35:0] word
);
  localparam [35:0] WORD = {WIDTH{1'b1}};
  wire [5:0] offset = WIDTH == 36 ? 0 : WIDTH == 18 ? 18 * address[4]
                    : 9 * address[4:3] + (WIDTH == 9 ? 0 : address[2:0] / WIDTH * WIDTH);
  wire [35:0] bytes = {{9{address[3]}}, {9{address[2]}}, {9{address[1]}}, {9{address[0]}}};
  assign written = enable && write ? (WIDTH >= 18 ? bytes & WORD : WORD) << offset : 0;
  assign placed = data << offset & written;

  assign reads = enable && (!write || WRITEMODE != "NORMAL");
  wire [35:0] seen = WRITEMODE == "WRITETHROUGH" ? row & ~written | placed : row;
  // A word that the other port is writing is undefined. It reads inverted here, since logic that rightly ignores
  // an unknown bit can still spread it once it is cut into LUTs.
  wire collides = |(disturbed >> offset & WORD);
  assign word = (collides ? ~seen : seen) >> offset & WORD;

  initial `ECP5_REFUSE(WRITEMODE != "NORMAL" && WRITEMODE != "WRITETHROUGH" && WRITEMODE != "READBEFOREWRITE",
                       "this WRITEMODE")
endmodule

// The 18 outputs of one side of a RAM block: the word last read, or a register behind that.
module ecp5_ram_output #(parameter [127:0] REGMODE = "NOREG") (
  input clock, enable, output_enable, reads, input [17:0] word, output [17:0] data
);
  reg [17:0] last_read = 0, register = 0;
  assign data = REGMODE == "OUTREG" ? register : last_read;
  always @(posedge clock) begin
    if (reads) last_read <= word;
    if (REGMODE == "OUTREG") begin
      `ECP5_REFUSE(output_enable && !enable && register !== last_read, "an output register that loads without CE")
      register <= output_enable ? last_read : register;
    end
  end
  initial `ECP5_REFUSE(REGMODE != "NOREG" && REGMODE != "OUTREG", "this REGMODE")
endmodule

// With a DATA_WIDTH_A of 36, A only writes and B only reads, and each borrows the other's data pins for 36 bits.
module DP16KD (
  input CLKA, CEA, OCEA, WEA, RSTA, CSA2, CSA1, CSA0, `ECP5_ADA, `ECP5_DIA, output `ECP5_DOA,
  input CLKB, CEB, OCEB, WEB, RSTB, CSB2, CSB1, CSB0, `ECP5_ADB, `ECP5_DIB, output `ECP5_DOB
);
  parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18;
  parameter [127:0] REGMODE_A = "NOREG", REGMODE_B = "NOREG", WRITEMODE_A = "NORMAL", WRITEMODE_B = "NORMAL";
  parameter [127:0] CLKAMUX = "CLKA", CLKBMUX = "CLKB", CSDECODE_A = "0b000", CSDECODE_B = "0b000";
  // These only say how a reset acts.
  parameter RESETMODE = "SYNC", ASYNC_RESET_RELEASE = "SYNC", GSR = "ENABLED";
  parameter [319:0] `ECP5_INIT_PARAMETERS;
  localparam WIDE_WRITE = DATA_WIDTH_A == 36, WIDE_READ = DATA_WIDTH_B == 36;

  // The initial content gives 20 bits to every 18.
  reg [64*320-1:0] content;
  reg [35:0] rows [0:511];
  integer row;
  initial begin
    content = {`ECP5_INIT};
    for (row = 0; row < 512; row = row + 1) rows[row] = {content[40*row+20 +: 18], content[40*row +: 18]};
  end

  wire [13:0] address_a = {`ECP5_ADA}, address_b = {`ECP5_ADB};
  wire [35:0] row_a = rows[address_a[13:5]], row_b = rows[address_b[13:5]];
  wire [35:0] written_a, written_b, placed_a, placed_b, word_a, word_b;
  wire reads_a, reads_b;
  wire same_row = address_a[13:5] == address_b[13:5];
  ecp5_ram_port #(DATA_WIDTH_A, WRITEMODE_A) port_a (
    CEA, WEA, address_a, {`ECP5_DIB, `ECP5_DIA}, row_a, same_row ? written_b : 36'b0,
    written_a, placed_a, reads_a, word_a);
  ecp5_ram_port #(DATA_WIDTH_B, WRITEMODE_B) port_b (
    CEB, WEB, address_b, {18'b0, `ECP5_DIB}, row_b, same_row ? written_a : 36'b0,
    written_b, placed_b, reads_b, word_b);

  // A port that is not in use may have no clock.
  wire clock = CLKA === 1'b1 || CLKB === 1'b1;
  ecp5_ram_output #(REGMODE_A) output_a (
    clock, WIDE_READ ? CEB : CEA, OCEA, WIDE_READ ? reads_b : reads_a, WIDE_READ ? word_b[17:0] : word_a[17:0],
    {`ECP5_DOA});
  ecp5_ram_output #(REGMODE_B) output_b (
    clock, CEB, OCEB, reads_b, WIDE_READ ? word_b[35:18] : word_b[17:0], {`ECP5_DOB});

  always @(posedge clock) begin
    `ECP5_REFUSE(CEA && !CLKA || CEB && !CLKB, "two clocks")
    `ECP5_REFUSE(RSTA || RSTB, "a reset")
    `ECP5_REFUSE(CSA2 || CSA1 || CSA0 || CSB2 || CSB1 || CSB0, "a block select")
    `ECP5_REFUSE(WIDE_WRITE && (!WEA || WEB), "a WEA or WEB that matters at 36 bits")
    `ECP5_REFUSE(WIDE_READ && REGMODE_A == "OUTREG" && OCEA != OCEB, "two output enables for one word")
    `ECP5_REFUSE(written_a && written_b && same_row, "two writes to one row")
    `ECP5_REFUSE(written_a && ^address_a[13:5] === 1'bx || written_b && ^address_b[13:5] === 1'bx,
                 "a write to an unknown address")
    if (written_a !== 0) rows[address_a[13:5]] <= row_a & ~written_a | placed_a;
    if (written_b !== 0) rows[address_b[13:5]] <= row_b & ~written_b | placed_b;
  end

  function is_narrow(input integer width);
    is_narrow = width == 1 || width == 2 || width == 4 || width == 9 || width == 18;
  endfunction

  initial begin
    `ECP5_REFUSE(!(is_narrow(DATA_WIDTH_A) || WIDE_WRITE) || !(is_narrow(DATA_WIDTH_B) || WIDE_WRITE && WIDE_READ),
                 "these widths")
    `ECP5_REFUSE(CLKAMUX != "CLKA" || CLKBMUX != "CLKB", "an inverted clock")
    `ECP5_REFUSE(CSDECODE_A != "0b000" || CSDECODE_B != "0b000", "a block select")
  end
endmodule

// A register of a multiplier, or a wire in its place.
module ecp5_multiplier_stage #(parameter WIDTH = 1, parameter [127:0] CLOCK = "NONE") (
  input clock, enable, reset, input [WIDTH-1:0] in, output [WIDTH-1:0] out
);
  reg [WIDTH-1:0] register = 0;
  assign out = CLOCK == "NONE" ? in : register;
  always @(posedge clock) if (CLOCK != "NONE") begin
    `ECP5_REFUSE(reset, "a reset")
    register <= enable ? in : register;
  end
  initial `ECP5_REFUSE(CLOCK != "NONE" && CLOCK != "CLK0", "a clock other than CLK0")
endmodule

// An operand's SIGNED pin passes through its register with it.
module MULT18X18D (
  input CLK0, CE0, RST0, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB, `ECP5_A, `ECP5_B, `ECP5_C, output `ECP5_P
);
  parameter [127:0] REG_INPUTA_CLK = "NONE", REG_INPUTB_CLK = "NONE", REG_OUTPUT_CLK = "NONE";

  wire signed [18:0] a, b;
  wire signed [35:0] product = a * b;
  ecp5_multiplier_stage #(19, REG_INPUTA_CLK) stage_a (CLK0, CE0, RST0, {SIGNEDA & A17, `ECP5_A}, a);
  ecp5_multiplier_stage #(19, REG_INPUTB_CLK) stage_b (CLK0, CE0, RST0, {SIGNEDB & B17, `ECP5_B}, b);
  ecp5_multiplier_stage #(36, REG_OUTPUT_CLK) stage_p (CLK0, CE0, RST0, product, {`ECP5_P});

  initial #1 forever begin
    `ECP5_REFUSE(SOURCEA || SOURCEB, "an operand from the shift chain")
    @(SOURCEA, SOURCEB);
  end
endmodule
