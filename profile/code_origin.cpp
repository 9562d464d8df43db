#include "profile/code_origin.h"

#include <algorithm>

#include "os/text.h"
#include "profile/spelling.h"

namespace perf_java {
namespace {

/// Jersey and JNA are in com.sun too, and javac is a program like any other.
constexpr std::string_view jdk_packages[] = {"java.",
                                             "javax.crypto.",
                                             "javax.imageio.",
                                             "javax.management.",
                                             "javax.naming.",
                                             "javax.net.",
                                             "javax.script.",
                                             "javax.security.",
                                             "javax.sql.",
                                             "javax.swing.",
                                             "javax.xml.",
                                             "jdk.",
                                             "sun.",
                                             "com.sun.crypto.",
                                             "com.sun.imageio.",
                                             "com.sun.jmx.",
                                             "com.sun.jndi.",
                                             "com.sun.management.",
                                             "com.sun.net.",
                                             "com.sun.org.",
                                             "com.sun.security.",
                                             "com.sun.xml.internal."};

constexpr std::string_view library_packages[] = {"akka.",
                                                 "ch.qos.",
                                                 "clojure.",
                                                 "com.amazonaws.",
                                                 "com.datastax.",
                                                 "com.esotericsoftware.",
                                                 "com.fasterxml.",
                                                 "com.github.benmanes.",
                                                 "com.google.",
                                                 "com.hazelcast.",
                                                 "com.lmax.",
                                                 "com.mchange.",
                                                 "com.microsoft.sqlserver.",
                                                 "com.mongodb.",
                                                 "com.mysql.",
                                                 "com.rabbitmq.",
                                                 "com.squareup.",
                                                 "com.sun.jersey.",
                                                 "com.sun.jna.",
                                                 "com.zaxxer.",
                                                 "feign.",
                                                 "groovy.",
                                                 "io.grpc.",
                                                 "io.lettuce.",
                                                 "io.micrometer.",
                                                 "io.micronaut.",
                                                 "io.netty.",
                                                 "io.opentelemetry.",
                                                 "io.quarkus.",
                                                 "io.reactivex.",
                                                 "io.smallrye.",
                                                 "io.undertow.",
                                                 "io.vertx.",
                                                 "jakarta.",
                                                 "javax.",
                                                 "kotlin.",
                                                 "kotlinx.",
                                                 "net.bytebuddy.",
                                                 "okhttp3.",
                                                 "okio.",
                                                 "oracle.",
                                                 "org.apache.",
                                                 "org.aspectj.",
                                                 "org.bouncycastle.",
                                                 "org.codehaus.",
                                                 "org.eclipse.",
                                                 "org.glassfish.",
                                                 "org.h2.",
                                                 "org.hibernate.",
                                                 "org.jboss.",
                                                 "org.jooq.",
                                                 "org.mariadb.",
                                                 "org.mybatis.",
                                                 "org.postgresql.",
                                                 "org.redisson.",
                                                 "org.slf4j.",
                                                 "org.springframework.",
                                                 "org.sqlite.",
                                                 "org.xnio.",
                                                 "reactor.",
                                                 "redis.clients.",
                                                 "scala.",
                                                 "software.amazon."};

/// Classes that are made at run time, and only pass a call on.
constexpr std::string_view generated_class_marks[] = {"$$Lambda", "$Proxy", "CGLIB$$", "$$EnhancerBy"};

/// Maps and other programs' folded text have `Lcom/shop/Cart;::total` or `com/shop/Cart.total`.
std::string dotted_name(std::string name) {
    name.resize(std::min(name.find('('), name.size()));
    if (const size_t colons = name.find("::"); colons != std::string::npos && colons > 0) {
        const bool is_signature = name[0] == 'L' && (contains(name, "/") || name[colons - 1] == ';');
        const size_t end = colons - (name[colons - 1] == ';' ? 1 : 0);
        name.replace(end, colons + 2 - end, ".").erase(0, is_signature ? 1 : 0);
    }
    std::ranges::replace(name, '/', '.');
    return name;
}

Origin origin_of_method(std::string_view name) {
    const auto is_in = [&](std::string_view package) { return name.starts_with(package); };
    const auto is_marked = [&](std::string_view mark) { return contains(name, mark); };
    // A map names the interpreter and the stubs as it does methods.
    return name.starts_with('[') || !contains(name, ".")           ? Origin::none
           : std::ranges::any_of(generated_class_marks, is_marked) ? Origin::none
           : std::ranges::any_of(jdk_packages, is_in)              ? Origin::jdk
           : std::ranges::any_of(library_packages, is_in)          ? Origin::library
                                                                   : Origin::application;
}

FrameOrigin origin_of(const StackTables& tables, const Frame& frame) {
    std::string name = spelled_name(tables, frame, {});
    if (frame.method != empty_text || is_java(frame.kind)) {
        name = frame.method != empty_text ? std::move(name) : dotted_name(std::move(name));
        return {origin_of_method(name), std::move(name)};
    }
    // A JFR file has no folders.
    const std::string_view path = tables.text(frame.module);
    const std::string_view module = path.substr(path.rfind('/') + 1);
    const bool is_jvm = frame.kind == FrameKind::stub || module == "libjvm.so" || module == "libjli.so";
    // A file keeps only the name of a class.
    const bool is_class = frame.kind == FrameKind::label && !name.starts_with('[');
    return {is_jvm                            ? Origin::jvm
            : frame.kind == FrameKind::kernel ? Origin::kernel
            : frame.kind == FrameKind::native ? Origin::native
            : is_class                        ? Origin::leaf_class
                                              : Origin::none,
            std::move(name)};
}

}  // namespace

std::vector<FrameOrigin> frame_origins(const StackTables& tables) {
    std::vector<FrameOrigin> origins;
    origins.reserve(tables.frames().size());
    for (const Frame& frame : tables.frames()) {
        origins.push_back(origin_of(tables, frame));
    }
    return origins;
}

}  // namespace perf_java
