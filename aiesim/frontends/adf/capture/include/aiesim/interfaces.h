// PLIO and GMIO, in today's spelling and in the older one with a simulation platform.
#pragma once

#include "graph.h"

namespace adf {
enum plio_type { plio_32_bits, plio_64_bits, plio_128_bits };
}

namespace aiesim {

// What follows a PLIO's frequency is `hex`, or in older releases `binary, hex`.
template <class Plio>
struct PlioNode : Node {
    using Text = const std::string&;

    static Plio create(Text name, adf::plio_type width, Text file, double mhz, bool binary, bool hex, AIESIM_HERE) {
        return aiesim::create<Plio>(
            Plio::kind,
            {{"label", name}, {"width", 32 << width}, {"file", file}, {"mhz", mhz}, {"binary", binary}, {"hex", hex}},
            line);
    }
    static Plio create(Text name, adf::plio_type width, Text file = "", double mhz = 0, bool hex = false, AIESIM_HERE) {
        return create(name, width, file, mhz, false, hex, line);
    }
    static Plio create(adf::plio_type width, Text file = "", double mhz = 0, bool hex = false, AIESIM_HERE) {
        return create("", width, file, mhz, false, hex, line);
    }
    static Plio create(Text name, Text file, double mhz = 0, AIESIM_HERE) {
        return create(name, adf::plio_32_bits, file, mhz, false, false, line);
    }
    static Plio create(Text file, AIESIM_HERE) { return create("", file, 0, line); }
};

template <class Gmio>
struct GmioNode : Node {
    static Gmio create(const std::string& name, int burst_bytes, double mb_per_s, AIESIM_HERE) {
        return aiesim::create<Gmio>(Gmio::kind, {{"label", name}, {"burst", burst_bytes}, {"mb_per_s", mb_per_s}}, line);
    }
    static Gmio create(int burst_bytes, double mb_per_s, AIESIM_HERE) { return create("", burst_bytes, mb_per_s, line); }
};

}  // namespace aiesim

namespace adf {

struct input_plio : aiesim::PlioNode<input_plio> {
    static constexpr const char* kind = "input_plio";
};
struct output_plio : aiesim::PlioNode<output_plio> {
    static constexpr const char* kind = "output_plio";
};
struct input_gmio : aiesim::GmioNode<input_gmio> {
    static constexpr const char* kind = "input_gmio";
};
struct output_gmio : aiesim::GmioNode<output_gmio> {
    static constexpr const char* kind = "output_gmio";
};

// The older objects have no direction until a platform gives them one.
struct PLIO {
    PLIO(std::string name, plio_type width, std::string file = "", double mhz = 0, bool binary = false, bool hex = false)
        : name(name), file(file), width(width), mhz(mhz), binary(binary), hex(hex) {}
    PLIO(std::string name, std::string file) : PLIO(name, plio_32_bits, file) {}
    std::string name, file;
    plio_type width;
    double mhz;
    bool binary, hex;
};

struct GMIO {
    GMIO(std::string name, int burst_bytes, double mb_per_s) : name(name), burst_bytes(burst_bytes), mb_per_s(mb_per_s) {}
    std::string name;
    int burst_bytes;
    double mb_per_s;
};

namespace simulation {

template <int Inputs, int Outputs>
struct platform {
    template <class... Ends>
    platform(const Ends&... ends) {
        static_assert(sizeof...(ends) == Inputs + Outputs, "a platform needs one argument for each input and output");
        (add(ends), ...);
    }

    std::vector<port<output>> src;
    std::vector<port<input>> sink;

private:
    template <class In, class Out, class... Arguments>
    void attach(const Arguments&... arguments) {
        if (src.size() < Inputs) src.push_back(In::create(arguments...).out[0]);
        else sink.push_back(Out::create(arguments...).in[0]);
    }
    void add(const std::string& file) { attach<input_plio, output_plio>(file); }
    void add(const PLIO* end) {
        attach<input_plio, output_plio>(end->name, end->width, end->file, end->mhz, end->binary, end->hex);
    }
    void add(const GMIO* end) {
        attach<input_gmio, output_gmio>(end->name, end->burst_bytes, end->mb_per_s);
    }
};

}  // namespace simulation
}  // namespace adf
