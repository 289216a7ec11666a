// The fast harness: drives the Verilated core's ports for harness.py. It computes none of the core's results.

#include <cstdint>
#include <memory>

#include "Vtop.h"
#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace {

enum Outcome : int { DONE = 0, REFUSED = 1, TIMED_OUT = 2, BAD_FRAMING = 3 };

constexpr uint64_t HALF_PERIOD_NS = 5;
constexpr int RESET_CYCLES = 2;

struct Harness {
    VerilatedContext context;
    std::unique_ptr<Vtop> core;
    uint64_t cycles = 0;
#if VM_TRACE
    VerilatedVcdC trace;
    uint64_t trace_time = 0;
    bool tracing = false;
#endif

    Harness() {
        context.threads(1);
        context.traceEverOn(VM_TRACE);
        core = std::make_unique<Vtop>(&context);
    }

    void edge(bool level) {
        core->aclk = level;
        core->eval();
#if VM_TRACE
        if (tracing) trace.dump(trace_time += HALF_PERIOD_NS);
#endif
    }
    // Between these two, the ports show what the rising edge will take.
    void settle() { edge(false); }
    void rise() {
        edge(true);
        ++cycles;
    }
    void tick() {
        settle();
        rise();
    }

    Outcome read(uint32_t address, uint32_t& value, uint64_t limit) {
        core->s_axi_araddr = address;
        core->s_axi_arvalid = core->s_axi_rready = 1;
        for (uint64_t waited = 0; waited < limit; ++waited) {
            settle();
            const bool taken = core->s_axi_arready, answered = core->s_axi_rvalid, refused = core->s_axi_rresp;
            value = core->s_axi_rdata;
            rise();
            if (taken) core->s_axi_arvalid = 0;
            if (answered) return refused ? REFUSED : DONE;
        }
        return TIMED_OUT;
    }

    Outcome write(uint32_t address, uint32_t value, uint64_t limit) {
        core->s_axi_awaddr = address;
        core->s_axi_wdata = value;
        core->s_axi_wstrb = 0xF;
        core->s_axi_awvalid = core->s_axi_wvalid = core->s_axi_bready = 1;
        for (uint64_t waited = 0; waited < limit; ++waited) {
            settle();
            const bool address_taken = core->s_axi_awready, value_taken = core->s_axi_wready;
            const bool answered = core->s_axi_bvalid, refused = core->s_axi_bresp;
            rise();
            if (address_taken) core->s_axi_awvalid = 0;
            if (value_taken) core->s_axi_wvalid = 0;
            if (answered) return refused ? REFUSED : DONE;
        }
        return TIMED_OUT;
    }
};

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Harness* harness_open() {
    auto* harness = new Harness;
    harness->core->aresetn = 0;
    for (int cycle = 0; cycle < RESET_CYCLES; ++cycle) harness->tick();
    harness->core->aresetn = 1;
    return harness;
}

EXPORT void harness_close(Harness* harness) {
    Verilated::threadContextp(&harness->context);
#if VM_TRACE
    harness->trace.close();
#endif
    harness->core->final();
    delete harness;
}

EXPORT uint64_t harness_cycles(Harness* harness) { return harness->cycles; }

EXPORT int harness_read(Harness* harness, uint32_t address, uint32_t* values, uint64_t count, uint64_t limit) {
    for (uint64_t i = 0; i < count; ++i)
        if (const Outcome outcome = harness->read(address, values[i], limit)) return outcome;
    return DONE;
}

EXPORT int harness_write(Harness* harness, uint32_t address, const uint32_t* values, uint64_t count, uint64_t limit) {
    for (uint64_t i = 0; i < count; ++i)
        if (const Outcome outcome = harness->write(address, values[i], limit)) return outcome;
    return DONE;
}

EXPORT int harness_wait_until_clear(Harness* harness, uint32_t address, uint32_t mask, uint64_t limit) {
    const uint64_t start = harness->cycles;
    while (harness->cycles - start < limit) {
        uint32_t value = 0;
        if (const Outcome outcome = harness->read(address, value, limit)) return outcome;
        if (!(value & mask)) return DONE;
    }
    return TIMED_OUT;
}

EXPORT int harness_exchange(Harness* harness, const uint32_t* beats, uint64_t frames, uint64_t frame_beats,
                            uint32_t* replies, uint64_t reply_beats, uint64_t limit) {
    Vtop& core = *harness->core;
    uint64_t sent = 0, received = 0, quiet = 0;
    Outcome outcome = DONE;
    while (outcome == DONE && (sent < frames * frame_beats || received < frames * reply_beats)) {
        core.s_axis_tvalid = sent < frames * frame_beats;
        core.m_axis_tready = received < frames * reply_beats;
        if (core.s_axis_tvalid) {
            core.s_axis_tdata = beats[sent];
            core.s_axis_tlast = (sent + 1) % frame_beats == 0;
        }
        harness->settle();
        if (++quiet > limit) outcome = TIMED_OUT;
        if (core.s_axis_tvalid && core.s_axis_tready) {
            ++sent;
            quiet = 0;
        }
        if (core.m_axis_tvalid && core.m_axis_tready) {
            replies[received++] = core.m_axis_tdata;
            quiet = 0;
            if (core.m_axis_tlast != (received % reply_beats == 0)) outcome = BAD_FRAMING;
        }
        harness->rise();
    }
    core.s_axis_tvalid = core.m_axis_tready = 0;
    return outcome;
}

#if VM_TRACE
EXPORT void harness_open_trace(Harness* harness, const char* path) {
    constexpr int ALL_LEVELS = 99;
    harness->core->trace(&harness->trace, ALL_LEVELS);
    harness->trace.open(path);
}

// The trace's clock stands still while it is paused, so the recorded parts lie side by side.
EXPORT void harness_record(Harness* harness, int on) { harness->tracing = on; }
#endif
