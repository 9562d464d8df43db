// Lays a call tree out as boxes, and writes each box that is wide enough as a group of a tooltip, a rectangle
// and a label. The group also has its start and width as weights, from which script.js lays it out again
// after a zoom. A name's escaped text and colour are worked out once, since a large graph repeats few names.
#include "formats/svg/write.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "formats/comparison_words.h"
#include "formats/piece_writer.h"
#include "formats/svg/label.h"
#include "formats/svg/page.h"
#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// A frame that is wide enough to draw. `start` and `width` are weights.
struct SvgBox {
    CallTree::NodeId node = CallTree::root;
    uint32_t depth = 0;
    double start = 0;
    double width = 0;
    /// Above the `--` that joins a blocked stack to its waker's.
    bool is_waker = false;
};

/// Appends a number with up to 2 decimals. Most of a graph's bytes are such numbers, and fmt is slower.
inline void append_rounded(PieceWriter& out, double number, size_t decimals) {
    constexpr double scales[] = {1, 10, 100};
    auto rest = static_cast<uint64_t>(std::rint(std::max(number, 0.0) * scales[decimals]));
    char text[24];
    char* start = std::end(text);
    for (size_t digits = 0; rest != 0 || digits <= decimals; ++digits, rest /= 10) {
        if (digits == decimals && decimals > 0) {
            *--start = '.';
        }
        *--start = static_cast<char>('0' + rest % 10);
    }
    out.append({start, std::end(text)});
}

/// "+1.25%", and no sign for what rounds to nothing.
std::string signed_percent(double change) {
    return std::abs(change) < 0.005 ? "0.00%" : fmt::format("{:+.2f}%", change);
}

class SvgWriter {
public:
    SvgWriter(const Profile& profile, const SvgOptions& options)
        : options_{options},
          metric_{profile.metrics()[options.tree.metric]},
          xml_{options.encoding},
          tree_{profile, with_spelling(options.tree)},
          looks_(tree_.labels().size()),
          noises_{noise_by_label()},
          full_weight_{std::max({width_of(CallTree::root), static_cast<double>(options.total), 1.0})},
          pixels_per_weight_{(options.width - 2 * SvgPage::margin) / full_weight_},
          unit_{" " + xml_(options.count_name.value_or(metric_.unit))} {}

    void write(OutputFile& output) {
        const std::vector<SvgBox> boxes = lay_out();
        const SvgPage page{options_, xml_, std::ranges::max(boxes, {}, &SvgBox::depth).depth + size_t{1}};
        PieceWriter out{output};
        out.append(page.opening(full_weight_, has_omitted_frames_));
        for (const SvgBox& box : boxes) {
            append_box(out, box, page.row_top(box.depth));
        }
        out.append(page.closing(hues_)).flush();
    }

private:
    /// What the frames with one label share.
    struct Look {
        std::string_view name;
        std::string escaped_name;
        FrameKind kind = FrameKind::label;
        std::string colour;
        const FrameAttributes* extras = nullptr;
    };

    TreeOptions with_spelling(TreeOptions tree) const {
        tree.spell = [this](std::string_view name) { return xml_.decoded(name); };
        return tree;
    }

    bool draws_both() const {
        return options_.tree.has_baseline && options_.comparison == SvgComparison::by_total;
    }

    double width_of(CallTree::NodeId node) const {
        return static_cast<double>(tree_.weights(node).total) +
               (draws_both() ? static_cast<double>(tree_.baseline(node).total) : 0);
    }

    double change_of(CallTree::NodeId node) const {
        const auto part = draws_both() ? &CallTree::Weights::total : &CallTree::Weights::self;
        return static_cast<double>(tree_.weights(node).*part) -
               static_cast<double>(tree_.baseline(node).*part);
    }

    std::vector<MethodNoise> noise_by_label() const {
        if (!options_.noise_by_name) {
            return {};
        }
        const std::vector<std::string>& labels = tree_.labels();
        std::vector<MethodNoise> noises(labels.size());
        for (const auto& [name, noise] : *options_.noise_by_name) {
            const std::string label = xml_.decoded(name);
            if (const auto found = std::ranges::lower_bound(labels, label);
                found != labels.end() && *found == label) {
                noises[found - labels.begin()] = noise;
            }
        }
        return noises;
    }

    bool is_drawn_change_noise(CallTree::NodeId node) const {
        return !noises_.empty() && node != CallTree::root &&
               std::abs(change_of(node)) <= noises_[tree_.label_id(node)].drawn * std::sqrt(width_of(node));
    }

    /// Of a frame that is not the root, before any scaling.
    Difference amount_change(CallTree::NodeId node) const {
        const double before = static_cast<double>(tree_.baseline(node).total) / options_.baseline_scale;
        const auto after = static_cast<double>(tree_.weights(node).total);
        return {before, after, noises_[tree_.label_id(node)].amount * std::sqrt(before + after)};
    }

    /// In preorder, which the script relies on. A frame's own weight lies to the left of its callees.
    std::vector<SvgBox> lay_out() {
        const double least =
            std::max(options_.min_pixels / pixels_per_weight_, options_.min_percent / 100 * full_weight_);
        std::vector<SvgBox> boxes;
        std::vector<SvgBox> pending{{.width = width_of(CallTree::root)}};
        std::vector<CallTree::NodeId> children;
        while (!pending.empty()) {
            const SvgBox box = boxes.emplace_back(pending.back());
            pending.pop_back();
            largest_change_ = std::max(largest_change_, box.depth == 0 ? 0 : std::abs(change_of(box.node)));
            const bool is_waker = box.is_waker || (box.depth > 0 && tree_.label(box.node) == "--");
            tree_.take_children(box.node, children);
            double end = box.start + box.width;
            for (; !children.empty(); children.pop_back()) {
                const CallTree::NodeId child = children.back();
                const double width = width_of(child);
                end -= width;
                const double start = options_.tree.keep_order ? static_cast<double>(tree_.start(child)) : end;
                if (width > 0 && width >= least) {
                    pending.push_back({child, box.depth + 1, start, width, is_waker});
                }
                has_omitted_frames_ |= width > 0 && width < least;
            }
        }
        return boxes;
    }

    const Look& look_of(const SvgBox& box) {
        const bool is_root = box.node == CallTree::root;
        Look& look = is_root ? root_look_ : looks_[tree_.label_id(box.node)];
        const bool is_waker = box.is_waker && options_.palette == Palette::chain;
        const FrameKind kind = is_root    ? FrameKind::label
                               : is_waker ? FrameKind::waker
                                          : tree_.kind(box.node);
        if (!look.colour.empty() && look.kind == kind) {
            return look;
        }
        const std::string_view label = is_root ? std::string_view{"all"} : tree_.label(box.node);
        std::string_view bare = label;
        take_kind_suffix(bare);
        const std::string_view name = options_.shows_suffixes ? label : bare;
        const Palette hue = is_root && options_.palette == Palette::java
                                ? Palette::grey
                                : hue_of(options_.palette, bare, kind);
        hues_.insert(hue);
        look = {name, xml_.escaped(name), kind,
                shade_of(hue, options_.random_shades ? random_() : shade_choice(bare))};
        if (options_.kept_colours != nullptr && !is_root) {
            look.colour = options_.kept_colours->try_emplace(std::string{label}, look.colour).first->second;
        }
        for (const std::string_view key : {bare, label}) {
            const auto extras = options_.attributes_by_name.find(std::string{key});
            look.extras = extras == options_.attributes_by_name.end() ? look.extras : &extras->second;
        }
        return look;
    }

    std::string comparison_colour(CallTree::NodeId node) const {
        const bool is_by_amount = is_drawn_change_noise(node);
        if (is_by_amount && !amount_change(node).is_beyond_noise()) {
            return change_colour(0);
        }
        if (draws_both() && (tree_.weights(node).total == 0 || tree_.baseline(node).total == 0)) {
            return shade_of(tree_.weights(node).total == 0 ? Palette::aqua : Palette::orange, 200);
        }
        if (is_by_amount) {
            const Difference own = amount_change(node);
            return change_colour(own.change() / std::max(own.before, own.after));
        }
        const double change = largest_change_ == 0 || (draws_both() && node == CallTree::root)
                                  ? 0
                                  : change_of(node) / largest_change_;
        return change_colour(options_.negate ? -change : change);
    }

    std::string amount(uint64_t weight) const {
        if (options_.factor != 1) {
            const long double scaled =
                static_cast<long double>(weight) * options_.factor / std::pow(10.0L, metric_.decimals);
            return (scaled < 1e17L ? exact_amount(static_cast<uint64_t>(std::roundl(scaled * 100)), 2, true)
                                   : fmt::format("{:.6g}", scaled)) +
                   unit_;
        }
        // A name that the user gave may be in any language, so it has no singular.
        return options_.count_name && *options_.count_name != "samples"
                   ? exact_amount(weight, metric_.decimals, true) + unit_
                   : xml_.escaped(amount_with_unit(
                         weight, {"", options_.count_name.value_or(metric_.unit), metric_.decimals}));
    }

    /// "1,234 samples, 5.67%", and for a comparison what changed.
    void append_numbers(PieceWriter& out, const SvgBox& box) {
        const uint64_t weight = tree_.weights(box.node).total;
        if (draws_both()) {
            const uint64_t before = tree_.baseline(box.node).total;
            const uint64_t whole_before = tree_.baseline(CallTree::root).total;
            out.append(fmt::format("before {}, {:.2f}%; after {}, {:.2f}%; {}", amount(before),
                                   percent_of(before, whole_before), amount(weight),
                                   percent_of(weight, tree_.weights(CallTree::root).total),
                                   signed_percent(100 * change_of(box.node) /
                                                  static_cast<double>(std::max<uint64_t>(whole_before, 1)))));
            if (is_drawn_change_noise(box.node)) {
                const Difference own = amount_change(box.node);
                out.append(own.is_beyond_noise() ? "; amount " + growth_text(own) : ", within the noise");
            }
            return;
        }
        const auto [known, is_new] = amounts_.try_emplace(weight);
        out.append(is_new ? known.value() = amount(weight) : known->second).append(", ");
        append_rounded(out, 100 * box.width / full_weight_,
                       box.depth == 0 && box.width == full_weight_ ? 0 : 2);
        out.append("%");
        if (options_.tree.has_baseline && box.depth > 0) {
            out.append("; " + signed_percent(100 * change_of(box.node) / full_weight_));
        }
    }

    void append_box(PieceWriter& out, const SvgBox& box, double top) {
        const Look& look = look_of(box);
        const bool is_link = look.extras != nullptr && look.extras->attributes.contains("xlink:href");
        out.append(is_link ? "<a" : "<g");
        if (look.extras != nullptr) {
            for (const auto& [name, value] : look.extras->attributes) {
                out.append(fmt::format(" {}=\"{}\"", name, xml_(value)));
            }
        }
        // The script takes the name from before the tooltip's last " (", unless it is told here.
        if (look.extras != nullptr || contains(unit_, " (")) {
            out.append(" data-name=\"").append(look.escaped_name).append("\"");
        }
        out.append(" data-at=\"");
        append_rounded(out, std::min(box.start, 1.8e19), 0);
        out.append(" ");
        append_rounded(out, std::min(box.width, 1.8e19), 0);
        out.append("\"><title>");
        if (look.extras != nullptr && look.extras->title) {
            out.append(xml_(*look.extras->title));
        } else {
            append_numbers(out.append(look.escaped_name).append(" ("), box);
            out.append(")");
        }
        const double left = SvgPage::margin + box.start * pixels_per_weight_;
        const double width = box.width * pixels_per_weight_;
        append_rounded(out.append("</title><rect x=\""), left, 1);
        append_rounded(out.append("\" y=\""), top, 1);
        append_rounded(out.append("\" width=\""), width, width < 0.1 ? 2 : 1);
        append_rounded(out.append("\" height=\""), options_.row_height - (options_.row_height > 2 ? 1 : 0),
                       1);
        out.append("\" fill=\"")
            .append(options_.tree.has_baseline ? comparison_colour(box.node) : look.colour);
        out.append("\" rx=\"2\"/>");
        if (const double letters = (width - 3) / (options_.font_size * options_.font_width); letters >= 3) {
            append_rounded(out.append("<text x=\""), left + 3, 1);
            append_rounded(out.append("\" y=\""),
                           top + (options_.row_height - 1) / 2 + 0.35 * options_.font_size, 1);
            out.append("\">")
                .append(xml_.escaped(fitted_label(look.name, static_cast<size_t>(letters))))
                .append("</text>");
        }
        out.append(is_link ? "</a>\n" : "</g>\n");
    }

    const SvgOptions& options_;
    const Metric& metric_;
    XmlText xml_;
    CallTree tree_;
    std::vector<Look> looks_;
    Look root_look_;
    std::vector<MethodNoise> noises_;
    double full_weight_;
    double pixels_per_weight_;
    std::string unit_;
    double largest_change_ = 0;
    bool has_omitted_frames_ = false;
    /// Most frames have one of a few small weights.
    tsl::robin_map<uint64_t, std::string, IdHash> amounts_;
    std::set<Palette> hues_;
    std::minstd_rand random_{std::random_device{}()};
};

}  // namespace

void write_svg(const Profile& profile, const SvgOptions& options, OutputFile& output) {
    SvgWriter{profile, options}.write(output);
}

}  // namespace perf_java
