// The Verilated core as a CPU sees it: the AXI4-Lite port, irq and the reset. It computes none of the core's results.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "Vtop.h"
#include "verilated.h"

namespace {

constexpr int ACCESS_CYCLE_LIMIT = 2000;
// What a bus that hides SLVERR might give.
constexpr uint32_t JUNK = 0xDEADBEEF;

Vtop* core;
uint32_t refusals;

void settle() {
    core->aclk = 0;
    core->eval();
}

void rise() {
    core->aclk = 1;
    core->eval();
}

[[noreturn]] void hang(uint32_t offset) {
    std::fprintf(stderr, "the core does not answer an access at 0x%X\n", offset);
    std::abort();
}

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT void board_idle(int cycles) {
    while (cycles--) {
        settle();
        rise();
    }
}

EXPORT void board_reset_core() {
    core->aresetn = 0;
    board_idle(1);
    core->aresetn = 1;
}

// As when the FPGA is configured.
EXPORT void board_power_on() {
    Verilated::threadContextp()->threads(1);
    delete core;
    core = new Vtop;
    refusals = 0;
    board_reset_core();
}

EXPORT uint32_t board_refusals() { return refusals; }

EXPORT int board_irq() { return core->irq; }

EXPORT uint32_t board_read(void*, uint32_t offset) {
    core->s_axi_araddr = offset;
    core->s_axi_arvalid = core->s_axi_rready = 1;
    for (int waited = 0; waited < ACCESS_CYCLE_LIMIT; ++waited) {
        settle();
        const bool taken = core->s_axi_arready, answered = core->s_axi_rvalid, refused = core->s_axi_rresp;
        const uint32_t value = core->s_axi_rdata;
        rise();
        if (taken) core->s_axi_arvalid = 0;
        if (!answered) continue;
        refusals += refused;
        return refused ? JUNK : value;
    }
    hang(offset);
}

EXPORT void board_write(void*, uint32_t offset, uint32_t value) {
    core->s_axi_awaddr = offset;
    core->s_axi_wdata = value;
    core->s_axi_wstrb = 0xF;
    core->s_axi_awvalid = core->s_axi_wvalid = core->s_axi_bready = 1;
    for (int waited = 0; waited < ACCESS_CYCLE_LIMIT; ++waited) {
        settle();
        const bool taken = core->s_axi_awready, answered = core->s_axi_bvalid, refused = core->s_axi_bresp;
        rise();
        if (taken) core->s_axi_awvalid = core->s_axi_wvalid = 0;
        if (!answered) continue;
        refusals += refused;
        return;
    }
    hang(offset);
}
