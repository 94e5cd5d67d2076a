<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            endian="big" description="Nasdaq TotalView-ITCH 5.0 messages.">
  <!-- Each declared size includes the two bytes of the length. -->
  <structure name="message">
    <field name="length" type="uint16"/>
    <field name="message_type" type="rstring" size="1"/>
    <field name="stock_locate" type="uint16"/>
    <field name="tracking_number" type="uint16"/>
    <field name="timestamp" type="uint48" description="Nanoseconds since midnight."/>
  </structure>

  <structure name="system_event" base="message" size="14" when="message_type == 'S'">
    <field name="event_code" type="rstring" size="1"/>
  </structure>

  <structure name="stock_directory" base="message" size="41" when="message_type == 'R'">
    <field name="stock" type="rstring" size="8"/>
    <field name="market_category" type="rstring" size="1"/>
    <field name="financial_status_indicator" type="rstring" size="1"/>
    <field name="round_lot_size" type="uint32"/>
    <field name="round_lots_only" type="rstring" size="1"/>
    <field name="issue_classification" type="rstring" size="1"/>
    <field name="issue_sub_type" type="rstring" size="2"/>
    <field name="authenticity" type="rstring" size="1"/>
    <field name="short_sale_threshold_indicator" type="rstring" size="1"/>
    <field name="ipo_flag" type="rstring" size="1"/>
    <field name="luld_ref" type="rstring" size="1"/>
    <field name="etp_flag" type="rstring" size="1"/>
    <field name="etp_leverage_factor" type="uint32"/>
    <field name="inverse_indicator" type="rstring" size="1"/>
  </structure>

  <structure name="trading_action" base="message" size="27" when="message_type == 'H'">
    <field name="stock" type="rstring" size="8"/>
    <field name="trading_state" type="rstring" size="1"/>
    <field name="reserved" type="rstring" size="1"/>
    <field name="reason" type="rstring" size="4"/>
  </structure>

  <structure name="reg_sho_restriction" base="message" size="22" when="message_type == 'Y'">
    <field name="stock" type="rstring" size="8"/>
    <field name="reg_sho_action" type="rstring" size="1"/>
  </structure>

  <structure name="participant_position" base="message" size="28" when="message_type == 'L'">
    <field name="mpid" type="rstring" size="4"/>
    <field name="stock" type="rstring" size="8"/>
    <field name="primary_market_maker" type="rstring" size="1"/>
    <field name="market_maker_mode" type="rstring" size="1"/>
    <field name="market_participant_state" type="rstring" size="1"/>
  </structure>

  <structure name="mwcb_decline_level" base="message" size="37" when="message_type == 'V'">
    <field name="level1_price" type="uint64"/>
    <field name="level2_price" type="uint64"/>
    <field name="level3_price" type="uint64"/>
  </structure>

  <structure name="mwcb_status" base="message" size="14" when="message_type == 'W'">
    <field name="breached_level" type="rstring" size="1"/>
  </structure>

  <structure name="ipo_quoting_period" base="message" size="30" when="message_type == 'K'">
    <field name="stock" type="rstring" size="8"/>
    <field name="ipo_release_time" type="uint32"/>
    <field name="ipo_release_qualifier" type="rstring" size="1"/>
    <field name="ipo_price" type="uint32"/>
  </structure>

  <structure name="luld_auction_collar" base="message" size="37" when="message_type == 'J'">
    <field name="stock" type="rstring" size="8"/>
    <field name="auction_collar_reference_price" type="uint32"/>
    <field name="upper_auction_collar_price" type="uint32"/>
    <field name="lower_auction_collar_price" type="uint32"/>
    <field name="auction_collar_extension" type="uint32"/>
  </structure>

  <structure name="operational_halt" base="message" size="23" when="message_type == 'h'">
    <field name="stock" type="rstring" size="8"/>
    <field name="market_code" type="rstring" size="1"/>
    <field name="operational_halt_action" type="rstring" size="1"/>
  </structure>

  <structure name="add_order" base="message" size="38" when="message_type == 'A'">
    <field name="order_reference_number" type="uint64"/>
    <field name="buy_sell_indicator" type="rstring" size="1"/>
    <field name="shares" type="uint32"/>
    <field name="stock" type="rstring" size="8"/>
    <field name="price" type="uint32"/>
  </structure>

  <structure name="add_order_mpid" base="add_order" size="42" when="message_type == 'F'">
    <field name="attribution" type="rstring" size="4"/>
  </structure>

  <structure name="order_executed" base="message" size="33" when="message_type == 'E'">
    <field name="order_reference_number" type="uint64"/>
    <field name="executed_shares" type="uint32"/>
    <field name="match_number" type="uint64"/>
  </structure>

  <structure name="order_executed_with_price" base="order_executed" size="38" when="message_type == 'C'">
    <field name="printable" type="rstring" size="1"/>
    <field name="execution_price" type="uint32"/>
  </structure>

  <structure name="order_cancel" base="message" size="25" when="message_type == 'X'">
    <field name="order_reference_number" type="uint64"/>
    <field name="cancelled_shares" type="uint32"/>
  </structure>

  <structure name="order_delete" base="message" size="21" when="message_type == 'D'">
    <field name="order_reference_number" type="uint64"/>
  </structure>

  <structure name="order_replace" base="message" size="37" when="message_type == 'U'">
    <field name="order_reference_number" type="uint64"/>
    <field name="new_order_reference_number" type="uint64"/>
    <field name="shares" type="uint32"/>
    <field name="price" type="uint32"/>
  </structure>

  <structure name="trade" base="message" size="46" when="message_type == 'P'">
    <field name="order_reference_number" type="uint64"/>
    <field name="buy_sell_indicator" type="rstring" size="1"/>
    <field name="shares" type="uint32"/>
    <field name="stock" type="rstring" size="8"/>
    <field name="price" type="uint32"/>
    <field name="match_number" type="uint64"/>
  </structure>

  <structure name="cross_trade" base="message" size="42" when="message_type == 'Q'">
    <field name="shares" type="uint64"/>
    <field name="stock" type="rstring" size="8"/>
    <field name="cross_price" type="uint32"/>
    <field name="match_number" type="uint64"/>
    <field name="cross_type" type="rstring" size="1"/>
  </structure>

  <structure name="broken_trade" base="message" size="21" when="message_type == 'B'">
    <field name="match_number" type="uint64"/>
  </structure>

  <structure name="order_imbalance" base="message" size="52" when="message_type == 'I'">
    <field name="paired_shares" type="uint64"/>
    <field name="imbalance_shares" type="uint64"/>
    <field name="imbalance_direction" type="rstring" size="1"/>
    <field name="stock" type="rstring" size="8"/>
    <field name="far_price" type="uint32"/>
    <field name="near_price" type="uint32"/>
    <field name="current_reference_price" type="uint32"/>
    <field name="cross_type" type="rstring" size="1"/>
    <field name="variation_indicator" type="rstring" size="1"/>
  </structure>

  <structure name="retail_interest" base="message" size="22" when="message_type == 'N'">
    <field name="stock" type="rstring" size="8"/>
    <field name="interest_flag" type="rstring" size="1"/>
  </structure>

  <structure name="direct_listing" base="message" size="50" when="message_type == 'O'">
    <field name="stock" type="rstring" size="8"/>
    <field name="open_eligibility_status" type="rstring" size="1"/>
    <field name="minimum_allowable_price" type="uint32"/>
    <field name="maximum_allowable_price" type="uint32"/>
    <field name="near_execution_price" type="uint32"/>
    <field name="near_execution_time" type="uint64"/>
    <field name="lower_price_range_collar" type="uint32"/>
    <field name="upper_price_range_collar" type="uint32"/>
  </structure>
</structures>
