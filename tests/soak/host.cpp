// A rough host for host.py: seven AXI channels that stall at random, side by side, with junk on idle lines.
// It computes none of the core's results, and watches the rules that the core's ports must keep.

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <random>

#include "Vtop.h"
#include "verilated.h"
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

namespace {

// The host drives those before RESULTS.
enum Name { SAMPLES, WRITE_ADDRESS, WRITE_DATA, READ_ADDRESS, RESULTS, WRITE_RESPONSE, READ_DATA, CHANNELS };
constexpr int TAG_SHIFT = 32;  // Above a word lies its TLAST, its strobes or its response.

uint64_t tagged(uint64_t tag, uint32_t word) { return tag << TAG_SHIFT | word; }

struct Channel {
    std::deque<uint64_t> words;  // still to send, or received
    uint64_t transfers = 0;
    double stall_share = 0;
    int run_left = 0;
    bool stalled = false, waiting = false;
    uint64_t offer = 0;
};

struct Outputs {
    std::array<bool, CHANNELS> signal;  // ready where the host drives, and valid where the core does
    std::array<uint64_t, CHANNELS> word;
    bool irq;
    bool operator!=(const Outputs& other) const {
        return signal != other.signal || word != other.word || irq != other.irq;
    }
};

struct Host {
    VerilatedContext context;
    std::unique_ptr<Vtop> core;
    std::mt19937_64 random;
    std::array<Channel, CHANNELS> channels;
    uint64_t cycles = 0;
    const char* broken_rule = nullptr;

    explicit Host(uint64_t seed) : random(seed) {
        context.threads(1);
        core = std::make_unique<Vtop>(&context);
        core->eval();
    }

    void require(bool holds, const char* otherwise) {
        if (!holds && !broken_rule) broken_rule = otherwise;
    }

    bool stalls(Channel& channel) {
        static constexpr int RUNS[] = {1, 1, 1, 1, 2, 2, 3, 17};
        if (channel.run_left-- <= 0) {
            channel.stalled = std::generate_canonical<double, 32>(random) < channel.stall_share;
            channel.run_left = RUNS[random() % std::size(RUNS)] - 1;
        }
        return channel.stalled;
    }

    Outputs outputs() const {
        const Vtop& c = *core;
        return {{bool(c.s_axis_tready), bool(c.s_axi_awready), bool(c.s_axi_wready), bool(c.s_axi_arready),
                 bool(c.m_axis_tvalid), bool(c.s_axi_bvalid), bool(c.s_axi_rvalid)},
                {0, 0, 0, 0, tagged(c.m_axis_tlast, c.m_axis_tdata), tagged(c.s_axi_bresp, 0),
                 tagged(c.s_axi_rresp, c.s_axi_rdata)},
                bool(c.irq)};
    }

    void drive(const std::array<bool, CHANNELS>& signal, const std::array<uint64_t, RESULTS>& word) {
        constexpr uint32_t ADDRESS_MASK = 0xFFF;
        core->s_axis_tvalid = signal[SAMPLES];
        core->s_axis_tdata = word[SAMPLES];
        core->s_axis_tlast = word[SAMPLES] >> TAG_SHIFT & 1;
        core->s_axi_awvalid = signal[WRITE_ADDRESS];
        core->s_axi_awaddr = word[WRITE_ADDRESS] & ADDRESS_MASK;
        core->s_axi_wvalid = signal[WRITE_DATA];
        core->s_axi_wdata = word[WRITE_DATA];
        core->s_axi_wstrb = word[WRITE_DATA] >> TAG_SHIFT & 0xF;
        core->s_axi_arvalid = signal[READ_ADDRESS];
        core->s_axi_araddr = word[READ_ADDRESS] & ADDRESS_MASK;
        core->m_axis_tready = signal[RESULTS];
        core->s_axi_bready = signal[WRITE_RESPONSE];
        core->s_axi_rready = signal[READ_DATA];
    }

    void watch(const Outputs& shown) {
        for (int name = RESULTS; name < CHANNELS; ++name)
            require(!channels[name].waiting || (shown.signal[name] && shown.word[name] == channels[name].offer),
                    "the core changed or withdrew what it had offered");
        const uint64_t writes = std::min(channels[WRITE_ADDRESS].transfers, channels[WRITE_DATA].transfers);
        require(!shown.signal[WRITE_RESPONSE] || channels[WRITE_RESPONSE].transfers < writes,
                "the core answered a write that it had not taken");
        require(!shown.signal[READ_DATA] || channels[READ_DATA].transfers < channels[READ_ADDRESS].transfers,
                "the core answered a read that it had not taken");
    }

    void tick(bool resetting = false) {
        const Outputs shown = outputs();
        if (!resetting) watch(shown);
        std::array<bool, CHANNELS> signal;
        std::array<uint64_t, RESULTS> word;
        for (int name = 0; name < CHANNELS; ++name) {
            Channel& channel = channels[name];
            const bool sends = name < RESULTS;
            signal[name] = sends ? channel.waiting || (!channel.words.empty() && !stalls(channel)) : !stalls(channel);
            if (sends) word[name] = signal[name] ? channel.words.front() : random();
            const bool moves = signal[name] && shown.signal[name] && !resetting;
            channel.waiting = (sends ? signal[name] : shown.signal[name]) && !moves && !resetting;
            channel.offer = shown.word[name];
            channel.transfers += moves;
            if (moves) sends ? channel.words.pop_front() : channel.words.push_back(channel.offer);
        }
        drive(signal, word);
        core->aresetn = !resetting;
        core->aclk = 0;
        core->eval();
        require(!(outputs() != shown), "an output changed between two rising edges");
        core->aclk = 1;
        core->eval();
        ++cycles;
    }

    // False if `limit` cycles pass in which neither this channel nor the samples move.
    bool run_until(int name, uint64_t size, uint64_t limit) {
        const Channel& channel = channels[name];
        const auto progress = [&] { return channel.transfers + channels[SAMPLES].transfers; };
        for (uint64_t quiet = 0; name < RESULTS ? channel.words.size() > size : channel.words.size() < size;) {
            const uint64_t before = progress();
            tick();
            quiet = progress() == before ? quiet + 1 : 0;
            if (quiet > limit || broken_rule) return false;
        }
        return true;
    }
};

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Host* host_open(uint64_t seed) { return new Host(seed); }

EXPORT void host_close(Host* host, const char* coverage_file) {
    Verilated::threadContextp(&host->context);
#if VM_COVERAGE
    if (coverage_file) host->context.coveragep()->write(coverage_file);
#endif
    host->core->final();
    delete host;
}

EXPORT uint64_t host_cycles(Host* host) { return host->cycles; }
EXPORT int host_irq(Host* host) { return host->core->irq; }
EXPORT const char* host_broken_rule(Host* host) { return host->broken_rule; }
EXPORT uint64_t host_size(Host* host, int name) { return host->channels[name].words.size(); }

EXPORT void host_stall(Host* host, int name, double share) {
    host->channels[name].stall_share = share;
    host->channels[name].run_left = 0;
}

EXPORT void host_put(Host* host, int name, const uint64_t* words, uint64_t count) {
    auto& queue = host->channels[name].words;
    queue.insert(queue.end(), words, words + count);
}

EXPORT void host_take(Host* host, int name, uint64_t* words, uint64_t count) {
    auto& queue = host->channels[name].words;
    std::copy_n(queue.begin(), count, words);
    queue.erase(queue.begin(), queue.begin() + count);
}

EXPORT int host_run_until(Host* host, int name, uint64_t size, uint64_t limit) {
    return host->run_until(name, size, limit);
}

EXPORT void host_wait(Host* host, uint64_t cycles) {
    while (cycles--) host->tick();
}

// Whatever was under way is given up.
EXPORT void host_reset(Host* host, uint64_t cycles) {
    for (Channel& channel : host->channels) channel = {.stall_share = channel.stall_share};
    while (cycles--) host->tick(true);
}
