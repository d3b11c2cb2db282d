package dev.pollwatch.base.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShortNamesTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "shop::routes::export::{{closure}}::{{closure}}; shop::routes::export",
                "shop::quote::<tower::Map<A, fn(u8) -> u8>>::{closure#0}; shop::quote",
                "shop::Cache<K,V>::get::h0123456789abcdef; shop::Cache::get",
                "shop[5e3a9c01]::quote; shop::quote",
                "<shop::Writer<T> as tokio::io::AsyncWrite>::poll_write; shop::Writer::poll_write",
                "<&mut shop::Order>::total; shop::Order::total",
                "<F as axum::Handler<(M,T1),S>>::call::{{closure}}; axum::Handler::call",
                "<alloc::vec::Vec<T> as shop::Priced>::price; shop::Priced::price",
                "<alloc::vec::Vec<shop::A> as core::clone::Clone>::clone; alloc::vec::Vec::clone",
                "<<shop::A as shop::B>::C as core::fmt::Debug>::fmt; shop::A::C::fmt",
                "shop::wire::<impl serde::Serialize for shop::A>::serialize; shop::wire::serialize",
                "fold<core::ops::Range<u64>, u64>; fold",
                "{async_fn#0}; {async_fn#0}",
                "<unresolved>; unresolved",
                "<<<; <<<",
                "_int_free; _int_free"
            })
    void aFunctionLosesItsArgumentsAndClosures(String symbol, String expected) {
        assertThat(ShortNames.function(symbol)).isEqualTo(expected);
    }

    @Test
    void aLongNameKeepsItsEnd() {
        assertThat(ShortNames.function("shop::" + "deep::".repeat(1000) + "quote"))
                .hasSize(100)
                .startsWith("…")
                .endsWith("deep::quote");
    }

    @ParameterizedTest
    @CsvSource({
        "/home/ci/.cargo/registry/src/index-1949/hyper-1.6.0/src/rt.rs:1:9,hyper-1.6.0/src/rt.rs:1:9",
        "C:\\cargo\\registry\\src\\index-1949\\hyper-1.6.0\\src\\rt.rs,hyper-1.6.0\\src\\rt.rs",
        "/rustc/5980abc/library/std/src/rt.rs:2:1,library/std/src/rt.rs:2:1",
        "src/main.rs:3:5,src/main.rs:3:5"
    })
    void aLocationLosesTheRegistrysFolders(String path, String expected) {
        assertThat(ShortNames.location(path)).isEqualTo(expected);
    }
}
