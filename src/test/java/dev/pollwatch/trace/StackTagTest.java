package dev.pollwatch.trace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StackTagTest {
    /** Frames are given leaf first, between bars. */
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "memcpy|alloc::vec::Vec<T>::push|app::render|core::ops::call|app::serve; app::render",
                "<&mio::net::TcpStream as std::io::Write>::write|<F as core::future::Future>::poll|app::send; app::send",
                "<[T] as core::fmt::Debug>::fmt|<app::Order as core::fmt::Debug>::fmt; app::Order::fmt",
                "__schedule|schedule|ep_poll|epoll_wait|tokio::runtime::io::Driver::turn; tokio::runtime::io::Driver::turn",
                "[unknown] 0x10|_int_malloc; _int_malloc",
                "0x10|0x20; 0x10"
            })
    void namesTheMostTellingFunction(String frames, String function) {
        assertThat(tag(frames).function()).isEqualTo(function);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "clock_nanosleep|app::load; true",
                "syscall|<std::sys::sync::condvar::futex::Condvar>::wait|app::take; true",
                "syscall|std::sys::sync::mutex::futex::Mutex::lock_contended|app::take; true",
                "__schedule|schedule|expand_files|__sys_socket|app::connect; true",
                "__schedule|schedule|exit_to_user_mode_loop|__writev|app::send; false",
                "__schedule|_cond_resched|futex_wait|app::take; false",
                "syscall|<std::sys::sync::condvar::futex::Condvar>::notify_one|app::give; false",
                "write|tokio::runtime::scheduler::multi_thread::park::Unparker::unpark|app::give; false",
                "pthread_mutex_unlock|app::give; false",
                "app::parse|std::thread::park; false"
            })
    void tellsAWaitFromAPreemption(String frames, boolean blocks) {
        assertThat(tag(frames).calls().isProvenWait()).isEqualTo(blocks);
    }

    private static StackTag tag(String frames) {
        List<String> names = List.of(frames.split("\\|"));
        StackTags tags = new StackTags();
        return tags.of(names.stream().map(tags::site).toArray(StackTags.Site[]::new))
                .tag();
    }
}
