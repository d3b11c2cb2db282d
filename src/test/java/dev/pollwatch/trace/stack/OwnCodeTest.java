package dev.pollwatch.trace.stack;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Frames are given leaf first, each with its source file after an @ if it has one. */
class OwnCodeTest {
    private static final String REGISTRY = "@/cargo/registry/src/example.invalid-0/";
    private static final String ROOT = "tokio::runtime::task::harness::Harness<T,S>::poll";

    @Test
    void withoutDebugInformationTheOutermostCrateAndItsRelativesAreOwn() {
        CallPath path = pathOf(
                OwnCode.UNNAMED,
                "_int_free",
                "zlib::deflate",
                "mail_store::pack",
                "mail::send",
                "mail::outbox::{{closure}}",
                "hyper::proto::h1::Dispatcher::poll",
                ROOT);
        assertThat(path.text()).isEqualTo("pack from send from outbox");
        assertThat(path.entry()).isEqualTo("mail::send");
        assertThat(path.beneath()).isEqualTo("zlib::deflate");
    }

    @Test
    void aStackThatWasCutShortNamesOnlyACrateThatIsKnownToBeOwn() {
        assertThat(pathOf(OwnCode.UNNAMED, "memcpy", "zlib::deflate")).isNull();
        assertThat(pathOf(new OwnCode("mail-api", List.of()), "memcpy", "mail_api::pack")
                        .function())
                .isEqualTo("mail_api::pack");
    }

    @Test
    void lineTablesTellOwnFramesByTheirFiles() {
        CallPath path = pathOf(
                OwnCode.UNNAMED,
                "deflate" + REGISTRY + "zlib-1.0.0/src/lib.rs",
                "pack@/build/core/src/store.rs",
                "{async_fn#0}@/build/mail/src/outbox.rs",
                ROOT);
        assertThat(path.text()).isEqualTo("pack from async fn in src/outbox.rs");
        assertThat(path.beneath()).isEqualTo("zlib::deflate");
    }

    @Test
    void theGlobalAllocatorIsNotOwnCodeThoughItIsDeclaredThere() {
        assertThat(pathOf(
                                OwnCode.UNNAMED,
                                "<mail::Counting as core::alloc::global::GlobalAlloc>::alloc@/build/mail/src/main.rs",
                                "__rust_alloc@/build/mail/src/main.rs",
                                "keep@/build/mail/src/outbox.rs",
                                ROOT)
                        .function())
                .isEqualTo("keep");
    }

    @ParameterizedTest
    @CsvSource({
        "/build/mail/src/vendor/rates.rs, quote",
        "/build/mail/src/api/external/mod.rs, quote",
        "/build/mail/vendor/rates/src/lib.rs, send",
        "external/crates__rates-1.0.0/src/lib.rs, send"
    })
    void aModuleCalledVendorIsOwnCodeAndAVendoredCrateIsNot(String file, String function) {
        assertThat(pathOf(OwnCode.UNNAMED, "quote@" + file, "send@/build/mail/src/outbox.rs", ROOT)
                        .function())
                .isEqualTo(function);
    }

    @Test
    void cratesThatShareOnlyAFrameworksPrefixAreUnrelated() {
        CallPath path = pathOf(
                new OwnCode("tokio-chat", List.of()),
                "tokio_postgres::row::Row::get",
                "tokio_chat::history::load",
                ROOT);
        assertThat(path.function()).isEqualTo("tokio_chat::history::load");
        assertThat(path.beneath()).isEqualTo("tokio_postgres::row::Row::get");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "<axum_tracing_opentelemetry::middleware::ResponseFuture<F> as core::future::future::Future>::poll",
                "<sentry_core::futures::SentryFuture<F> as core::future::future::Future>::poll",
                "<sessions::Manager<S> as tower_service::Service<R>>::call::{{closure}}"
            })
    void middlewareThatNobodyListedIsNotOwnCode(String middleware) {
        CallPath path = pathOf(
                OwnCode.UNNAMED,
                "bcrypt::hash",
                "mail::login::verify",
                "mail::login::post::{{closure}}",
                "axum::routing::RouteFuture::poll",
                middleware,
                "hyper::proto::h1::Dispatcher::poll",
                ROOT);

        assertThat(path.text()).isEqualTo("verify from post");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "mail::pricing::<impl mail::cart::Cart>::total; <mail::cart::Cart>::total; mail::cart::Cart::total",
                "mail::wire::<impl serde::Serialize for mail::Cart<T>>::serialize::{{closure}}; <mail::Cart<u8> as serde::Serialize>::serialize::{closure#0}; mail::Cart::serialize",
                "mail::send::{{closure}}{{vtable.shim}}; mail::send::{closure#0}::{shim:vtable#0}; mail::send"
            })
    void aFunctionHasOneNameUnderLegacyAndV0Mangling(String legacy, String v0, String name) {
        assertThat(List.of(Symbol.of(legacy, "").name(), Symbol.of(v0, "").name()))
                .containsOnly(name);
    }

    private static CallPath pathOf(OwnCode own, String... frames) {
        return own.pathOf(CallStack.of(Stream.of(frames)
                .map(frame ->
                        Symbol.of(StringUtils.substringBefore(frame, "@"), StringUtils.substringAfter(frame, "@")))
                .toList()));
    }
}
